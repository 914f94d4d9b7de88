package weir.flink;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.SupportsCommitter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;

/**
 * Keeps changes in a checkpoint, and sends them only once that is complete. So Weir never has a row that Flink would
 * not give, or take back, after a failure.
 */
final class RowSink implements Sink<RowData>, SupportsCommitter<Batch> {
  private static final long serialVersionUID = 1;

  private final String url;
  private final String token;
  private final String authorities;
  private final boolean hasKey;

  RowSink(String url, String token, String authorities, boolean hasKey) {
    this.url = url;
    this.token = token;
    this.authorities = authorities;
    this.hasKey = hasKey;
  }

  @Override
  public SinkWriter<RowData> createWriter(WriterInitContext context) {
    return new Writer(hasKey);
  }

  @Override
  public Committer<Batch> createCommitter(CommitterInitContext context) {
    return new Sender(url, token, authorities);
  }

  @Override
  public SimpleVersionedSerializer<Batch> getCommittableSerializer() {
    return new Batch.Serializer();
  }

  private static final class Writer implements CommittingSinkWriter<RowData, Batch> {
    private static final int BATCH_CHARACTERS = 1 << 20;

    private final boolean hasKey;
    /** The latest change of each key since the last checkpoint. */
    private final Map<Object, String> lines = new LinkedHashMap<>();

    Writer(boolean hasKey) {
      this.hasKey = hasKey;
    }

    @Override
    public void write(RowData change, Context context) {
      String row = change.getString(1).toString();
      lines.put(
          hasKey ? change.getString(0).toString() : lines.size(),
          change.getRowKind() == RowKind.DELETE ? "{\"_op\":\"delete\"," + row.substring(1) : row);
    }

    @Override
    public Collection<Batch> prepareCommit() {
      List<Batch> batches = new ArrayList<>();
      StringBuilder text = new StringBuilder();
      for (String line : lines.values()) {
        if (text.append(line).append('\n').length() < BATCH_CHARACTERS) continue;
        batches.add(Batch.of(text.toString()));
        text.setLength(0);
      }
      if (text.length() > 0) batches.add(Batch.of(text.toString()));
      lines.clear();
      return batches;
    }

    @Override
    public void flush(boolean isEnd) {}

    @Override
    public void close() {}
  }
}
