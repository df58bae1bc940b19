package io.sparkxla.stablehlo.bytecode;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.sparkxla.stablehlo.ir.Attribute;
import io.sparkxla.stablehlo.ir.Function;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Program;
import io.sparkxla.stablehlo.ir.Region;
import io.sparkxla.stablehlo.ir.Type;
import io.sparkxla.stablehlo.ir.Value;
import io.sparkxla.stablehlo.ops.OpTable;
import io.sparkxla.stablehlo.ops.OpVersion;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Writes a program as a StableHLO portable artifact. Equal programs give equal bytes. Locations and
 * the module's own attributes are left out.
 */
public final class BytecodeWriter {
  private final int[] release;
  private final EntryWriter entries = new EntryWriter();

  /** The indices of the VHLO op names. Index 0 is {@code builtin.module}. */
  private final Map<String, Integer> opNames = new LinkedHashMap<>();

  private final List<Output> properties = new ArrayList<>();
  private final Map<Value, Integer> numbers = new HashMap<>();
  private final Output ir = new Output();

  private BytecodeWriter(int[] release) {
    this.release = release;
  }

  /**
   * Gives a direct buffer.
   *
   * @param stablehloVersion major, minor and patch number of the release that will read it
   */
  public static ByteBuffer write(Program program, int[] stablehloVersion) {
    BytecodeWriter writer = new BytecodeWriter(stablehloVersion);
    writer.module(program);
    return writer.file().toBuffer();
  }

  private void module(Program program) {
    ir.flagged(1, false); // The top level holds one op.
    ir.varint(0).addByte(Codes.HAS_REGIONS).varint(entries.unknownLocation()).flagged(1, false);
    List<Op> functions = program.functions().values().stream().map(BytecodeWriter::asOp).toList();
    region(new Region(List.of(), functions), 0);
  }

  private static Op asOp(Function function) {
    Region body = function.body();
    Type type = new Type.Signature(Value.types(body.arguments()), Value.types(body.returned()));
    Map<String, Attribute> attributes =
        Map.of(
            "sym_name", new Attribute.Text(function.name()),
            "sym_visibility", new Attribute.Text(function.name().equals("main") ? "" : "private"),
            "function_type", new Attribute.OfType(type),
            "arg_attrs", dictionaries(function.argumentAttributes()),
            "res_attrs", dictionaries(function.resultAttributes()));
    return new Op("func", List.of(), List.of(), attributes, List.of(body));
  }

  private static Attribute dictionaries(List<Map<String, Attribute>> maps) {
    return new Attribute.Array(maps.stream().<Attribute>map(Attribute.Dictionary::new).toList());
  }

  /** A region numbers all its own values before those of the regions within it. */
  private void region(Region region, int firstNumber) {
    List<Value> defined = new ArrayList<>(region.arguments());
    region.ops().forEach(op -> defined.addAll(op.results()));
    for (int i = 0; i < defined.size(); i++) {
      numbers.put(defined.get(i), firstNumber + i);
    }
    boolean hasArguments = !region.arguments().isEmpty();
    ir.varint(1).varint(defined.size()).flagged(region.ops().size(), hasArguments);
    if (hasArguments) {
      ir.varint(region.arguments().size());
      region.arguments().forEach(argument -> ir.flagged(entries.type(argument.type()), false));
      ir.addByte(0); // No use-list orders.
    }
    region.ops().forEach(op -> op(op, firstNumber + defined.size()));
    defined.forEach(numbers::remove);
  }

  private void op(Op op, int nextNumber) {
    OpVersion version = OpTable.forRelease(op, release);
    Map<String, Attribute> others = new HashMap<>(op.attributes());
    others.keySet().removeAll(OpTable.newest(op.name()).attributes().keySet());
    int parts =
        Codes.HAS_RESULTS
            | Codes.HAS_OPERANDS
            | (others.isEmpty() ? 0 : Codes.HAS_ATTRIBUTES)
            | (version.attributes().isEmpty() ? 0 : Codes.HAS_PROPERTIES)
            | (op.regions().isEmpty() ? 0 : Codes.HAS_REGIONS);
    ir.varint(opNames.computeIfAbsent(version.vhloName(), name -> opNames.size() + 1));
    ir.addByte(parts).varint(entries.unknownLocation());
    if (!others.isEmpty()) {
      ir.varint(entries.opDictionary(others));
    }
    if (!version.attributes().isEmpty()) {
      Output values = new Output();
      version
          .attributes()
          .values()
          .forEach(spec -> values.varint(entries.attribute(spec.valueIn(op))));
      ir.varint(properties.size());
      properties.add(values);
    }
    ir.indices(entries.types(Value.types(op.results())));
    ir.indices(op.operands().stream().map(this::number).toList());
    if (!op.regions().isEmpty()) {
      ir.flagged(op.regions().size(), false);
      op.regions().forEach(region -> region(region, nextNumber));
    }
  }

  private int number(Value operand) {
    return Objects.requireNonNull(numbers.get(operand), "An operand is defined nowhere in scope");
  }

  private Output file() {
    String producer = "StableHLO_v" + release[0] + "." + release[1] + ".0\0";
    Output file =
        new Output()
            .add(ByteBuffer.allocate(Integer.BYTES).putInt(0, Codes.MAGIC))
            .varint(Codes.NEWEST_FORMAT)
            .add(ISO_8859_1.encode(producer));
    Output table = new Output().varint(properties.size());
    properties.forEach(values -> table.varint(values.size()).add(values));
    file.section(Codes.DIALECTS, dialects()).section(Codes.IR, ir).section(Codes.PROPERTIES, table);
    entries.writeTo(file);
    return file;
  }

  private Output dialects() {
    Output out = new Output().varint(EntryWriter.DIALECTS.size());
    EntryWriter.DIALECTS.forEach(dialect -> out.flagged(entries.string(dialect), false));
    out.varint(opNames.size() + 1);
    out.varint(EntryWriter.BUILTIN).varint(1).flagged(entries.string("module"), true);
    out.varint(EntryWriter.VHLO).varint(opNames.size());
    opNames.keySet().forEach(name -> out.flagged(entries.string(name), true));
    return out;
  }
}
