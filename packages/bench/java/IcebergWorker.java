import static org.apache.iceberg.expressions.Expressions.alwaysTrue;
import static org.apache.iceberg.expressions.Expressions.and;
import static org.apache.iceberg.expressions.Expressions.equal;
import static org.apache.iceberg.expressions.Expressions.greaterThanOrEqual;
import static org.apache.iceberg.expressions.Expressions.lessThan;
import static org.apache.iceberg.types.Types.NestedField.optional;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.*;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;

/** Iceberg Java on a SQLite catalog. It has those operations of src/operations.ts that touch no rows. */
public class IcebergWorker {
  private static final TableIdentifier TABLE_NAME = TableIdentifier.of("bench", "events");
  private static final long ROWS_PER_APPEND = 100;
  private static final Schema SCHEMA =
      new Schema(
          optional(1, "id", Types.LongType.get()),
          optional(2, "ts", Types.TimestampType.withZone()),
          optional(3, "user_id", Types.IntegerType.get()),
          optional(4, "amount", Types.DoubleType.get()),
          optional(5, "country", Types.StringType.get()),
          optional(6, "note", Types.StringType.get()));

  private JdbcCatalog catalog;
  private Table table;
  private List<DataFile> inputs;

  /** Answers one request a line until the input ends. */
  public static void main(String[] args) throws IOException {
    var json = new ObjectMapper();
    var worker = new IcebergWorker();
    var lines = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = lines.readLine()) != null; ) {
      var message = json.readTree(line);
      var reply = worker.answer(message.get("operation").asText(), message.get("request"));
      System.out.println(json.writeValueAsString(reply));
    }
  }

  private Object answer(String operation, JsonNode request) throws IOException {
    var folder = request.path("folder").asText();
    var to = request.path("to");
    switch (operation) {
      case "describe":
        return "Iceberg Java " + IcebergBuild.version() + " on Java " + Runtime.version().feature();
      case "append":
        return append();
      case "plan":
        return plan(table.newScan(), System.nanoTime());
      case "planWhere":
        if (!request.path("cached").asBoolean()) open(folder);
        return planWhere(request.path("id"), request.path("between"));
      case "versions":
        return versions();
      case "travel":
        return travel(folder, to, request.get("by").asText());
      case "rollback":
        return move(to, id -> table.manageSnapshots().rollbackTo(id));
      case "rollForward":
        return move(to, id -> table.manageSnapshots().setCurrentSnapshot(id));
      case "create":
        table = openCatalog(folder).createTable(TABLE_NAME, SCHEMA);
        return null;
      case "open":
        open(folder);
        return null;
      case "load":
        int from = request.get("from").asInt();
        inputs = IntStream.range(from, from + request.get("count").asInt()).mapToObj(this::entry).toList();
        return null;
      default:
        throw new UnsupportedOperationException(operation);
    }
  }

  private JdbcCatalog openCatalog(String folder) {
    if (catalog != null) catalog.close();
    catalog = new JdbcCatalog(properties -> new LocalFiles(), null, true);
    catalog.initialize("default", Map.of("uri", "jdbc:sqlite:" + folder + "/catalog.db", "warehouse", folder));
    return catalog;
  }

  private void open(String folder) {
    table = openCatalog(folder).loadTable(TABLE_NAME);
  }

  /** Stands for the Parquet file of one append, which the core library does not write. */
  private DataFile entry(int index) {
    var type = Types.LongType.get();
    var lower = Map.of(1, Conversions.toByteBuffer(type, index * ROWS_PER_APPEND));
    var upper = Map.of(1, Conversions.toByteBuffer(type, (index + 1) * ROWS_PER_APPEND - 1));
    return DataFiles.builder(table.spec())
        .withPath(table.location() + "/data/absent-" + index + ".parquet")
        .withFileSizeInBytes(4096)
        .withMetrics(new Metrics(ROWS_PER_APPEND, null, Map.of(1, ROWS_PER_APPEND), Map.of(1, 0L), null, lower, upper))
        .build();
  }

  private Map<String, Object> append() {
    var latencies = new ArrayList<Double>();
    for (var file : inputs) {
      long start = System.nanoTime();
      table.newAppend().appendFile(file).commit();
      latencies.add(msSince(start));
    }
    return Map.of("latenciesMs", latencies, "errors", 0);
  }

  private Map<String, Object> planWhere(JsonNode id, JsonNode between) throws IOException {
    Expression filter = alwaysTrue();
    if (id.isNumber()) filter = equal("id", id.asLong());
    if (between.isArray()) {
      filter = and(greaterThanOrEqual("ts", between.get(0).asText()), lessThan("ts", between.get(1).asText()));
    }
    return plan(table.newScan().filter(filter), System.nanoTime());
  }

  private List<?> versions() {
    return StreamSupport.stream(table.snapshots().spliterator(), false)
        .sorted(Comparator.comparingLong(Snapshot::sequenceNumber))
        .map(each -> Map.of("id", Long.toString(each.snapshotId()), "timestampMs", each.timestampMillis()))
        .toList();
  }

  private Map<String, Object> travel(String folder, JsonNode to, String by) throws IOException {
    long start = System.nanoTime();
    open(folder);
    var scan = table.newScan();
    scan = by.equals("id") ? scan.useSnapshot(idOf(to)) : scan.asOfTime(to.get("timestampMs").asLong());
    var planned = plan(scan, start);
    catalog.close();
    catalog = null;
    return planned;
  }

  private Map<String, Object> move(JsonNode to, LongFunction<ManageSnapshots> change) {
    long before = table.currentSnapshot().snapshotId();
    long start = System.nanoTime();
    change.apply(idOf(to)).commit();
    double ms = msSince(start);
    long after = table.currentSnapshot().snapshotId();
    if (after == before || after != idOf(to)) throw new IllegalStateException("The table did not move to " + to);
    return Map.of("ms", ms);
  }

  private static Map<String, Object> plan(TableScan scan, long start) throws IOException {
    var tasks = new ArrayList<FileScanTask>();
    try (var planned = scan.planFiles()) {
      planned.forEach(tasks::add);
    }
    double ms = msSince(start);
    long rows = tasks.stream().mapToLong(task -> task.file().recordCount()).sum();
    return Map.of("ms", ms, "files", tasks.size(), "rows", rows);
  }

  private static long idOf(JsonNode version) {
    return Long.parseLong(version.get("id").asText());
  }

  private static double msSince(long start) {
    return (System.nanoTime() - start) / 1e6;
  }

  /** The default, Hadoop's file system, would slow Java down with a checksum file and a chmod for each write. */
  private static class LocalFiles implements FileIO {
    @Override
    public InputFile newInputFile(String location) {
      return Files.localInput(fileAt(location));
    }

    @Override
    public OutputFile newOutputFile(String location) {
      return Files.localOutput(fileAt(location));
    }

    @Override
    public void deleteFile(String location) {
      fileAt(location).delete();
    }

    private static File fileAt(String location) {
      return new File(location.replaceFirst("^file:", ""));
    }
  }
}
