package weir.flink;

import java.nio.charset.StandardCharsets;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;

/**
 * Runs the statements on its standard input, which have a NUL between them. The last starts the job, whose id it
 * prints. Its argument is the folder with Flink's config.yaml, or empty.
 */
public final class Submit {
  private static final Pattern SET = Pattern.compile("SET '((?:[^']|'')*)' = '((?:[^']|'')*+)'");
  private static final Pattern VIEW_OF_MATCHES =
      Pattern.compile("CREATE VIEW (`(?:[^`]|``)*+`) AS (.* MATCH_RECOGNIZE \\(\n.*)", Pattern.DOTALL);

  private Submit() {}

  public static void main(String[] arguments) {
    try {
      String[] statements = new String(System.in.readAllBytes(), StandardCharsets.UTF_8).split("\0");
      System.out.println("job " + run(statements, arguments[0]).getJobClient().orElseThrow().getJobID());
      System.exit(0);
    } catch (Throwable error) {
      System.out.println("error " + describe(error));
      System.exit(1);
    }
  }

  private static TableResult run(String[] statements, String settingsFolder) {
    Configuration settings =
        settingsFolder.isEmpty() ? new Configuration() : GlobalConfiguration.loadConfiguration(settingsFolder);
    String jars = "";
    for (String statement : statements) {
      Matcher set = SET.matcher(statement);
      if (!set.matches()) continue;
      String key = set.group(1).replace("''", "'");
      String value = set.group(2).replace("''", "'");
      // A script's own jars must not push this one out.
      if (key.equals("pipeline.jars")) value = jars = jars.isEmpty() ? value : jars + ";" + value;
      settings.setString(key, value);
    }
    TableEnvironment tables =
        TableEnvironment.create(EnvironmentSettings.newInstance().inStreamingMode().withConfiguration(settings).build());
    TableResult result = null;
    for (String statement : statements) {
      Matcher view = VIEW_OF_MATCHES.matcher(statement);
      if (view.matches()) {
        // Flink 2.2.0 cannot read the text that it stores for such a view. One that is made in this way has no text.
        tables.createTemporaryView(view.group(1), tables.sqlQuery(view.group(2)));
      } else if (!SET.matcher(statement).matches()) {
        result = tables.executeSql(statement);
      }
    }
    return result;
  }

  /** The innermost cause. The outer ones repeat a table's options, and a server's has its whole stack in its text. */
  private static String describe(Throwable error) {
    while (error.getCause() != null) error = error.getCause();
    String text = error.getMessage() != null ? error.getMessage() : error.toString();
    int cause = text.lastIndexOf("Caused by: ");
    return text.substring(cause < 0 ? 0 : cause + "Caused by: ".length()).lines().findFirst().orElse("");
  }
}
