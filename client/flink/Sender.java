package weir.flink;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.Collection;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.apache.flink.api.connector.sink2.Committer;
import org.slf4j.LoggerFactory;

/** Sends batches in order. It waits for a server that is away, which slows the job; a refusal fails it. */
final class Sender implements Committer<Batch> {
  private static final long LONGEST_PAUSE_MS = 3200;

  private final URI stream;
  private final String token;
  private final HttpClient client;

  Sender(String url, String token, String authorities) {
    this.stream = URI.create(url);
    this.token = token;
    HttpClient.Builder builder = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).connectTimeout(Duration.ofSeconds(10));
    this.client = (authorities.isEmpty() ? builder : builder.sslContext(trusting(authorities))).build();
  }

  private static SSLContext trusting(String authorities) {
    try {
      KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
      store.load(null, null);
      var text = new ByteArrayInputStream(authorities.getBytes(StandardCharsets.UTF_8));
      for (var certificate : CertificateFactory.getInstance("X.509").generateCertificates(text)) {
        store.setCertificateEntry("authority " + store.size(), certificate);
      }
      TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init(store);
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(null, trust.getTrustManagers(), null);
      return context;
    } catch (GeneralSecurityException | IOException error) {
      throw new IllegalArgumentException("WEIR_CA_FILE must have certificates in PEM", error);
    }
  }

  @Override
  public void commit(Collection<CommitRequest<Batch>> requests) throws InterruptedException {
    for (CommitRequest<Batch> request : requests) {
      for (long pause = 50; !send(request.getCommittable()); pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
        Thread.sleep(pause);
      }
    }
  }

  private boolean send(Batch batch) throws InterruptedException {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(stream)
            .timeout(Duration.ofMinutes(1))
            .header("Content-Type", "application/json; charset=utf-8")
            .header("Idempotency-Key", batch.idempotencyKey())
            .POST(HttpRequest.BodyPublishers.ofString(batch.rows()));
    if (!token.isEmpty()) request.header("Authorization", "Bearer " + token);
    try {
      HttpResponse<String> reply = client.send(request.build(), HttpResponse.BodyHandlers.ofString());
      int status = reply.statusCode();
      if (status == 200) return true;
      if (status >= 500 || status == 408 || status == 429) throw new IOException(reply.body());
      throw new IllegalStateException(stream + " refused rows: " + reply.body());
    } catch (IOException away) {
      LoggerFactory.getLogger(Sender.class).warn("{} takes no rows for now: {}", stream, away.toString());
      return false;
    }
  }

  @Override
  public void close() {}
}
