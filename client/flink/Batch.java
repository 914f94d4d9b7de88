package weir.flink;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.UUID;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** One request's rows. Weir stores them once, however often they come under this key. */
public record Batch(String idempotencyKey, String rows) {
  static Batch of(String rows) {
    return new Batch(UUID.randomUUID().toString(), rows);
  }

  /** In Flink's checkpoints and savepoints, it is the key, a line end and the rows. */
  static final class Serializer implements SimpleVersionedSerializer<Batch> {
    @Override
    public int getVersion() {
      return 1;
    }

    @Override
    public byte[] serialize(Batch batch) {
      return (batch.idempotencyKey + '\n' + batch.rows).getBytes(StandardCharsets.UTF_8);
    }

    @Override
    public Batch deserialize(int version, byte[] bytes) throws IOException {
      if (version > getVersion()) throw new IOException("this savepoint is from a job of a newer Weir");
      String[] parts = new String(bytes, StandardCharsets.UTF_8).split("\n", 2);
      return new Batch(parts[0], parts[1]);
    }
  }
}
