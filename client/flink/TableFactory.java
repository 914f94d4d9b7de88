package weir.flink;

import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.SinkV2Provider;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.types.RowKind;

/** The connector 'weir', for a table of two strings: a key, and a row as a JSON object. */
public final class TableFactory implements DynamicTableSinkFactory {
  private static final ConfigOption<String> URL = ConfigOptions.key("url").stringType().noDefaultValue();
  /** Flink hides an option of this name where it shows the others. */
  private static final ConfigOption<String> SECRET = ConfigOptions.key("secret").stringType().defaultValue("");
  /** Certificates in PEM. If there are any, only they are trusted. */
  private static final ConfigOption<String> AUTHORITIES = ConfigOptions.key("authorities").stringType().defaultValue("");

  @Override
  public String factoryIdentifier() {
    return "weir";
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of(URL);
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    return Set.of(SECRET, AUTHORITIES);
  }

  @Override
  public DynamicTableSink createDynamicTableSink(Context context) {
    FactoryUtil.TableFactoryHelper helper = FactoryUtil.createTableFactoryHelper(this, context);
    helper.validate();
    boolean hasKey = context.getPrimaryKeyIndexes().length > 0;
    var options = helper.getOptions();
    return new Table(new RowSink(options.get(URL), options.get(SECRET), options.get(AUTHORITIES), hasKey), hasKey);
  }

  private record Table(RowSink sink, boolean hasKey) implements DynamicTableSink {
    @Override
    public ChangelogMode getChangelogMode(ChangelogMode requested) {
      // Deletes come with their whole rows, which have the key as Weir knows it.
      ChangelogMode.Builder mode = ChangelogMode.newBuilder().addContainedKind(RowKind.INSERT);
      if (hasKey) mode.addContainedKind(RowKind.UPDATE_AFTER).addContainedKind(RowKind.DELETE);
      return mode.build();
    }

    @Override
    public SinkRuntimeProvider getSinkRuntimeProvider(DynamicTableSink.Context context) {
      return SinkV2Provider.of(sink);
    }

    @Override
    public DynamicTableSink copy() {
      return this;
    }

    @Override
    public String asSummaryString() {
      return "Weir";
    }
  }
}
