import java.math.BigDecimal;
import java.sql.Array;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Arrays;

/** Prints what JDBC gets from a database. Its arguments are a URL and a password. */
public class Client {
  public static void main(String[] arguments) throws SQLException {
    try (Connection connection = DriverManager.getConnection(arguments[0], "postgres", arguments[1])) {
      describe(connection);
      write(connection);
      read(connection);
    }
  }

  private static void describe(Connection connection) throws SQLException {
    DatabaseMetaData about = connection.getMetaData();
    System.out.println(connection.getSchema() + " " + connection.getTransactionIsolation() + " " + connection.isValid(30));
    show(about.getTables(null, "public", "%", new String[] {"TABLE", "VIEW", "MATERIALIZED VIEW"}), "TABLE_NAME", "TABLE_TYPE");
    show(about.getColumns(null, "public", "things", "%"),
        "COLUMN_NAME", "DATA_TYPE", "TYPE_NAME", "COLUMN_SIZE", "DECIMAL_DIGITS", "IS_NULLABLE", "ORDINAL_POSITION");
    show(about.getPrimaryKeys(null, "public", "things"), "COLUMN_NAME", "KEY_SEQ", "PK_NAME");
  }

  private static void write(Connection connection) throws SQLException {
    connection.setAutoCommit(false);
    try (PreparedStatement insert =
        connection.prepareStatement("INSERT INTO things (id, ok, x, price, name, day, ts, tags) VALUES (?, ?, ?, ?, ?, ?, ?, ?)")) {
      for (int id = 10; id < 18; ++id) {
        insert.setInt(1, id);
        insert.setBoolean(2, id % 2 == 0);
        insert.setDouble(3, id / 3.0);
        insert.setBigDecimal(4, new BigDecimal("-10000.05"));
        insert.setNull(5, Types.VARCHAR);
        insert.setObject(6, LocalDate.of(1999, 12, id));
        insert.setTimestamp(7, Timestamp.from(Instant.parse("2026-05-01T12:00:00.000250Z")));
        insert.setArray(8, connection.createArrayOf("text", new String[] {"a,b", null}));
        insert.addBatch();
      }
      System.out.println(Arrays.toString(insert.executeBatch()));
    }
    connection.commit();
  }

  private static void read(Connection connection) throws SQLException {
    // From the sixth use on, the values are binary.
    try (PreparedStatement select = connection.prepareStatement("SELECT * FROM things WHERE id <= ? ORDER BY id")) {
      for (int use = 0; use < 8; ++use) {
        select.setLong(1, 11);
        show(select.executeQuery());
      }
    }
    try (Statement statement = connection.createStatement()) {
      statement.setFetchSize(3);
      ResultSet outer = statement.executeQuery("SELECT id FROM things ORDER BY id");
      show(connection.createStatement().executeQuery("SELECT count(*) FROM things"));
      show(outer);
      statement.executeQuery("SELECT * FROM nothing");
    } catch (SQLException error) {
      System.out.println(error.getSQLState());
    }
    connection.rollback();
  }

  private static void show(ResultSet rows, String... only) throws SQLException {
    ResultSetMetaData columns = rows.getMetaData();
    while (rows.next()) {
      for (int i = 1; i <= columns.getColumnCount(); ++i) {
        String name = columns.getColumnLabel(i);
        if (only.length > 0 && Arrays.stream(only).noneMatch(name::equalsIgnoreCase)) continue;
        Object value = rows.getObject(i);
        String text = value instanceof Array array ? Arrays.toString((Object[]) array.getArray()) : String.valueOf(value);
        // PostgreSQL puts spaces into the JSON that it prints.
        System.out.print((only.length > 0 ? "" : name + ":" + columns.getColumnType(i) + "=") + text.replace(" ", "") + " ");
      }
      System.out.println();
    }
  }
}
