package io.sparkxla.stablehlo.bytecode;

import static io.sparkxla.stablehlo.bytecode.Input.require;

import io.sparkxla.stablehlo.Limits;
import io.sparkxla.stablehlo.ModelException;
import io.sparkxla.stablehlo.bytecode.Tables.OpName;
import io.sparkxla.stablehlo.ir.Attribute;
import io.sparkxla.stablehlo.ir.Function;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Program;
import io.sparkxla.stablehlo.ir.Region;
import io.sparkxla.stablehlo.ir.Value;
import io.sparkxla.stablehlo.ops.OpTable;
import io.sparkxla.stablehlo.ops.OpVersion;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads a StableHLO portable artifact: MLIR bytecode in the VHLO dialect. */
public final class BytecodeReader {
  private final Tables tables;
  private final EntryReader entries;
  private final Map<Value, Long> argumentLocations = new HashMap<>();
  private int depth;

  private BytecodeReader(Tables tables) {
    this.tables = tables;
    this.entries = new EntryReader(tables);
  }

  public static boolean looksLikeBytecode(ByteBuffer file) {
    return file.remaining() >= Integer.BYTES && file.slice().getInt() == Codes.MAGIC;
  }

  /** The program's constants are views of the buffer. */
  public static Program read(ByteBuffer file) {
    require(looksLikeBytecode(file), "it does not start as MLIR bytecode does");
    Tables tables = new Tables(file);
    if (tables.opNames.stream().anyMatch(name -> name.dialect().equals("func"))) {
      throw new ModelException(
          "The file is MLIR bytecode, but not a StableHLO portable artifact. Save the module as"
              + " text, or with stablehlo.serialize_portable_artifact.");
    }
    return new BytecodeReader(tables).program();
  }

  private Program program() {
    Input in = tables.section(Codes.IR);
    List<Op> top = block(in, new Scope(new ArrayList<>(), 0)).ops();
    require(top.size() == 1 && top.get(0).name().equals("module"), "it is not one module");
    Op module = top.get(0);
    Map<String, Function> functions = new LinkedHashMap<>();
    for (Op op : module.regions().get(0).ops()) {
      require(op.name().equals("func"), "an op is outside any function");
      Function function = function(op);
      require(functions.put(function.name(), function) == null, "two functions have one name");
    }
    return new Program(functions, module.attributes());
  }

  private Function function(Op op) {
    Region body = op.regions().get(0);
    List<String> names = new ArrayList<>();
    for (Value argument : body.arguments()) {
      Long location = argumentLocations.get(argument);
      names.add(location == null ? "" : entries.locationName(location));
    }
    return new Function(
        op.text("sym_name"),
        body,
        names,
        dictionaries(op, "arg_attrs", names.size()),
        dictionaries(op, "res_attrs", body.returned().size()));
  }

  private static List<Map<String, Attribute>> dictionaries(Op op, String key, int count) {
    if (!op.attributes().containsKey(key)) {
      return Collections.nCopies(count, Map.of());
    }
    List<Map<String, Attribute>> dictionaries =
        op.attribute(key, Attribute.Array.class).dictionaries();
    require(dictionaries.size() == count, "a function's attributes do not fit its type");
    return dictionaries;
  }

  private Region block(Input in, Scope scope) {
    long header = in.varint();
    List<Value> arguments = List.of();
    if ((header & 1) != 0) {
      arguments = in.list(() -> scope.define(argument(in)));
      if (tables.format >= Codes.USE_LISTS && in.nextByte() != 0) {
        skipUseLists(in, arguments.size());
      }
    }
    List<Op> ops = new ArrayList<>();
    for (int left = in.fit(header >>> 1); left > 0; left--) {
      Op op = op(in, scope);
      if (op != null) {
        ops.add(op);
      }
    }
    return new Region(arguments, ops);
  }

  private Value argument(Input in) {
    long type = tables.format >= Codes.OPTIONAL_LOCATIONS ? in.varint() : (in.varint() << 1) | 1;
    Value argument = new Value(entries.type(type >>> 1));
    if ((type & 1) != 0) {
      argumentLocations.put(argument, in.varint());
    }
    return argument;
  }

  /** Gives null for a transparent op. */
  private @Nullable Op op(Input in, Scope scope) {
    OpName name = Input.at(tables.opNames, in.varint());
    OpVersion version = version(name);
    int parts = in.nextByte();
    in.varint(); // The location.
    Map<String, Attribute> attributes = attributes(in, parts, version);
    List<Long> types = has(parts, Codes.HAS_RESULTS) ? in.list(in::varint) : List.of();
    List<Value> operands =
        has(parts, Codes.HAS_OPERANDS) ? in.list(() -> scope.use(in.varint())) : List.of();
    require(!has(parts, Codes.HAS_SUCCESSORS), "an op branches to a block");
    if (has(parts, Codes.HAS_USE_LISTS)) {
      skipUseLists(in, types.size());
    }
    List<Region> regions = has(parts, Codes.HAS_REGIONS) ? regions(in, scope) : List.of();
    if (version != null) {
      regions.forEach(BytecodeReader::checkBody);
      List<Value> results = new ArrayList<>();
      types.forEach(type -> results.add(scope.define(new Value(entries.type(type)))));
      return OpTable.normalize(new Op(version.name(), operands, results, attributes, regions));
    }
    if (name.name().equals("module")) {
      require(regions.size() == 1, "a module has no body");
      attributes.remove("sym_name");
      return new Op("module", List.of(), List.of(), attributes, regions);
    }
    require(types.size() <= operands.size(), "a cast has no operand");
    operands.subList(0, types.size()).forEach(scope::define);
    return null;
  }

  /** Gives null for the module and for transparent ops. */
  private static @Nullable OpVersion version(OpName name) {
    if (name.dialect().equals("vhlo")) {
      return OpTable.versioned(name.name());
    }
    if (name.toString().equals("builtin.module") || OpTable.TRANSPARENT.contains(name.toString())) {
      return null;
    }
    throw OpTable.unknown(name.toString());
  }

  private Map<String, Attribute> attributes(Input in, int parts, @Nullable OpVersion version) {
    Map<String, Attribute> attributes = new HashMap<>();
    if (has(parts, Codes.HAS_ATTRIBUTES)) {
      attributes.putAll(entries.attribute(in, Attribute.Dictionary.class).entries());
    }
    if (has(parts, Codes.HAS_PROPERTIES)) {
      Input properties = Input.at(tables.properties, in.varint()).copy();
      if (version != null) {
        for (String key : version.attributes().keySet()) {
          attributes.put(key, entries.attribute(properties, Attribute.class));
        }
        require(properties.remaining() == 0, "an op has more attributes than its version");
      }
    }
    return attributes;
  }

  private List<Region> regions(Input outer, Scope scope) {
    Limits.checkNesting(++depth);
    long header = outer.varint();
    boolean isolated = (header & 1) != 0;
    Input in =
        isolated && tables.format >= Codes.NESTED_SECTIONS ? outer.section().content() : outer;
    List<Region> regions = new ArrayList<>();
    for (int left = in.fit(header >>> 1); left > 0; left--) {
      require(in.varint() == 1, "a function has no body, or a region has several blocks");
      Scope inner = new Scope(isolated ? new ArrayList<>() : scope.values, in.count());
      regions.add(block(in, inner));
      inner.leave();
    }
    depth--;
    return regions;
  }

  private static void checkBody(Region region) {
    List<Op> ops = region.ops();
    require(!ops.isEmpty(), "a region is empty");
    for (int i = 0; i < ops.size(); i++) {
      String name = ops.get(i).name();
      require(name.equals("return") == (i == ops.size() - 1), "a region must end at its return");
      require(!name.equals("func") && !name.equals("module"), "functions are nested");
    }
  }

  private static void skipUseLists(Input in, int values) {
    for (int left = values > 1 ? in.count() : 1; left > 0; left--) {
      if (values > 1) {
        in.varint();
      }
      for (int uses = in.fit(in.varint() >>> 1); uses > 0; uses--) {
        in.varint();
      }
    }
  }

  private static boolean has(int parts, int part) {
    return (parts & part) != 0;
  }

  /** A region's value numbers, which it reserves on entry after those of the regions around it. */
  private static final class Scope {
    private final List<@Nullable Value> values;
    private final int start;
    private int next;

    Scope(List<@Nullable Value> values, int count) {
      this.values = values;
      start = values.size();
      next = start;
      values.addAll(Collections.nCopies(count, null));
    }

    Value define(Value value) {
      require(next < values.size(), "a region has more values than it declares");
      values.set(next++, value);
      return value;
    }

    Value use(long number) {
      Value value = number >= 0 && number < values.size() ? values.get((int) number) : null;
      if (value == null) {
        throw Input.damaged("a value is used before it is defined");
      }
      return value;
    }

    void leave() {
      require(next == values.size(), "a region has fewer values than it declares");
      values.subList(start, values.size()).clear();
    }
  }
}
