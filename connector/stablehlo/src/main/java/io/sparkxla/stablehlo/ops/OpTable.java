package io.sparkxla.stablehlo.ops;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sparkxla.stablehlo.ModelException;
import io.sparkxla.stablehlo.ir.Attribute;
import io.sparkxla.stablehlo.ir.Op;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/** Every StableHLO op in every VHLO version, with its attributes. The rows are in ops.txt. */
public final class OpTable {
  /** Ops whose operands have the shape of their result, and meet position by position. */
  public static final List<String> ELEMENTWISE =
      List.of(
          """
      abs add and atan2 cbrt ceil compare complex convert cosine count_leading_zeros divide
      exponential exponential_minus_one floor imag is_finite log log_plus_one logistic map maximum
      minimum multiply negate not or popcnt power real reduce_precision remainder round_nearest_afz
      round_nearest_even rsqrt shift_left shift_right_arithmetic shift_right_logical sign sine sqrt
      subtract tan tanh xor"""
              .split("\\s"));

  /** Ops of other dialects that, on one device, give their operands back or have no results. */
  public static final Set<String> TRANSPARENT =
      Set.of(
          "builtin.unrealized_conversion_cast",
          "sdy.mesh",
          "sdy.propagation_barrier",
          "sdy.reshard",
          "sdy.sharding_constraint",
          "sdy.sharding_group");

  /** Each op's versions, oldest first. */
  private static final Map<String, List<OpVersion>> BY_NAME = new HashMap<>();

  private static final Map<String, OpVersion> BY_VHLO_NAME = new HashMap<>();

  static {
    try (InputStream table = OpTable.class.getResourceAsStream("ops.txt")) {
      new String(Objects.requireNonNull(table).readAllBytes(), UTF_8)
          .replace("\n ", " ")
          .lines()
          .filter(line -> !line.isBlank() && !line.startsWith("#"))
          .forEach(line -> addRow(line.split(" +")));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private OpTable() {}

  /** The names of all ops, without dialect or version. */
  public static Set<String> names() {
    return Collections.unmodifiableSet(BY_NAME.keySet());
  }

  /** The version that the IR follows. Refuses an unknown op by name. */
  public static OpVersion newest(String name) {
    List<OpVersion> versions = versions(name);
    return versions.get(versions.size() - 1);
  }

  /** The row for a name such as {@code dot_general_v2}. Refuses an unknown op by name. */
  public static OpVersion versioned(String vhloName) {
    OpVersion version = BY_VHLO_NAME.get(vhloName);
    if (version == null) {
      throw unknown("vhlo." + vhloName);
    }
    return version;
  }

  /** The newest version that a StableHLO release knows, if that can say all that the op says. */
  public static OpVersion forRelease(Op op, int[] release) {
    OpVersion chosen = null;
    for (OpVersion version : versions(op.name())) {
      if (Arrays.compare(version.since(), 0, 2, release, 0, 2) <= 0) {
        chosen = version;
      }
    }
    if (chosen == null) {
      throw tooNew("Op '%s'".formatted(op.name()), release);
    }
    for (AttributeSpec spec : newest(op.name()).attributes().values()) {
      if (!chosen.attributes().containsKey(spec.name()) && !spec.omits(spec.valueIn(op))) {
        throw tooNew("Attribute '%s' of op '%s'".formatted(spec.name(), op.name()), release);
      }
    }
    chosen.checkCounts(op);
    return chosen;
  }

  /**
   * Checks an op that was just read, and brings its attributes to the form that {@link Op}
   * describes. Attributes that the table does not list, such as {@code mhlo.sharding}, are kept.
   */
  public static Op normalize(Op op) {
    OpVersion version = newest(op.name());
    version.checkCounts(op);
    Map<String, Attribute> attributes = new TreeMap<>(op.attributes());
    versions(op.name()).forEach(each -> attributes.keySet().removeAll(each.attributes().keySet()));
    for (AttributeSpec spec : version.attributes().values()) {
      Attribute value = spec.valueIn(op);
      if (!spec.omits(value)) {
        attributes.put(spec.name(), value);
      }
    }
    return op.withAttributes(attributes);
  }

  /** The refusal of an op that is not in the table. */
  public static ModelException unknown(String fullName) {
    return new ModelException(
        "The model uses the op '%s', which spark-xla does not know.".formatted(fullName)
            + " Export it as StableHLO with an older release of the framework,"
            + " or write that step with other operations.");
  }

  private static ModelException tooNew(String what, int[] release) {
    return new ModelException(
        "%s is newer than the plugin, which reads StableHLO %d.%d. Set spark.xla.plugin to a newer"
                .formatted(what, release[0], release[1])
            + " plugin, or export the model with an older release of the framework.");
  }

  private static List<OpVersion> versions(String name) {
    List<OpVersion> versions = BY_NAME.get(name);
    if (versions == null) {
      throw unknown(name);
    }
    return versions;
  }

  private static void addRow(String[] cells) {
    String name = cells[0].substring(0, cells[0].lastIndexOf('_'));
    SortedMap<String, AttributeSpec> attributes = new TreeMap<>();
    if (BY_NAME.containsKey(name)) {
      attributes.putAll(newest(name).attributes());
    }
    for (String change : Arrays.copyOfRange(cells, 3, cells.length)) {
      if (change.startsWith("-")) {
        attributes.remove(change.substring(1));
      } else {
        String[] parts = change.split(":", -1);
        attributes.put(parts[0], AttributeSpec.parse(parts[0], parts[1]));
      }
    }
    String[] counts = (cells[2] + "/0").split("[>/]", -1);
    OpVersion version =
        new OpVersion(
            name,
            cells[0],
            Arrays.stream(cells[1].split("\\.")).mapToInt(Integer::parseInt).toArray(),
            OpVersion.Count.parse(counts[0]),
            OpVersion.Count.parse(counts[1]),
            OpVersion.Count.parse(counts[2]),
            Collections.unmodifiableSortedMap(attributes));
    BY_NAME.computeIfAbsent(name, key -> new ArrayList<>()).add(version);
    BY_VHLO_NAME.put(cells[0], version);
  }
}
