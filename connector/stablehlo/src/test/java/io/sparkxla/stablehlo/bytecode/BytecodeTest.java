package io.sparkxla.stablehlo.bytecode;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparkxla.stablehlo.Fixtures;
import io.sparkxla.stablehlo.ir.Attribute;
import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.ElementType;
import io.sparkxla.stablehlo.ir.Function;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.PackedBooleans;
import io.sparkxla.stablehlo.ir.Program;
import io.sparkxla.stablehlo.ir.Region;
import io.sparkxla.stablehlo.ir.TensorType;
import io.sparkxla.stablehlo.text.TextParser;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the writer gives is proved on a real plugin by the runtime's tests. */
class BytecodeTest {
  private static final int[] NEWEST = {1, 27, 0};

  @ParameterizedTest
  @ValueSource(strings = {"0.9.0", "0.10.0", "0.12.0", "0.14.0", "0.15.0"})
  void everyFormatGivesTheProgramOfTheText(String release) {
    Program text = TextParser.parse(fixture("dense.mlir"));

    Program bytecode = BytecodeReader.read(fixture("dense." + release + ".mlirbc"));

    assertThat(BytecodeWriter.write(bytecode, NEWEST))
        .isEqualTo(BytecodeWriter.write(text, NEWEST));
  }

  @ParameterizedTest
  @CsvSource({
    "5, dot_general_v1, exponential_v1",
    "6, dot_general_v2, exponential_v1",
    "25, dot_general_v2, exponential_v2",
    "26, dot_general_v3, exponential_v2"
  })
  void opVersionsAreThoseOfTheRelease(int minor, String product, String exponential) {
    Program program = BytecodeReader.read(fixture("dense.mlirbc"));

    ByteBuffer written = BytecodeWriter.write(program, new int[] {1, minor, 0});

    assertThat(new Tables(written).strings).contains(product, exponential);
    assertThat(BytecodeWriter.write(BytecodeReader.read(written), NEWEST))
        .isEqualTo(BytecodeWriter.write(program, NEWEST));
  }

  @Test
  void anAttributeThatTheReleaseLacksIsRefusedNotDropped() {
    String text =
        """
        func.func @main(%x: tensor<f32>) -> tensor<f32> {
          %y = stablehlo.exponential %x {result_accuracy = #stablehlo.result_accuracy<
              mode = #stablehlo.result_accuracy_mode<HIGHEST>>} : tensor<f32>
          return %y : tensor<f32>
        }""";
    Program program = TextParser.parse(UTF_8.encode(text));

    assertThatThrownBy(() -> BytecodeWriter.write(program, new int[] {1, 8, 0}))
        .hasMessageStartingWith("Attribute 'result_accuracy' of op 'exponential' is newer than");
  }

  @Test
  void anUnknownOpVersionIsRefusedByName() {
    String file = ISO_8859_1.decode(fixture("dense.mlirbc")).toString();
    ByteBuffer newer = ISO_8859_1.encode(file.replace("divide_v1", "divide_v9"));

    assertThatThrownBy(() -> BytecodeReader.read(newer)).hasMessageContaining("'vhlo.divide_v9'");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 7, 8, 9, 17})
  void booleansSurvivePacking(int count) {
    for (int period = 1; period <= 9; period += 4) {
      int every = period;
      long[] flags = LongStream.range(0, count).map(i -> i % every == 0 ? 1 : 0).toArray();
      Dense constant = Dense.ofLongs(TensorType.of(ElementType.BOOL, count), flags);

      assertThat(((Dense) roundTrip(constant)).longs()).isEqualTo(flags);
    }
  }

  @Test
  void booleansAreReadPackedOrAByteEach() {
    ByteBuffer each = ByteBuffer.wrap(new byte[] {1, 0, 1});

    assertThat(PackedBooleans.unpack(ByteBuffer.wrap(new byte[] {0b101}), 3)).isEqualTo(each);
    assertThat(PackedBooleans.unpack(each, 3)).isEqualTo(each);
  }

  @Test
  void numbersOfEveryWidthSurvive() {
    for (int shift = 0; shift < Long.SIZE; shift++) {
      for (long value : new long[] {1L << shift, (1L << shift) - 1, -(1L << shift)}) {
        assertThat(roundTrip(Attribute.Int.of(value))).isEqualTo(Attribute.Int.of(value));
      }
    }
    assertThat(roundTrip(new Attribute.Int(ElementType.I8, -3)))
        .isEqualTo(new Attribute.Int(ElementType.I8, -3));
    assertThat(roundTrip(new Attribute.Real(ElementType.F32, -0.75)))
        .isEqualTo(new Attribute.Real(ElementType.F32, -0.75));
  }

  @Test
  void nestingIsLimited() {
    Attribute nested = new Attribute.Bool(true);
    for (int depth = 0; depth < 101; depth++) {
      nested = new Attribute.Array(List.of(nested));
    }
    Attribute deepest = nested;

    assertThatThrownBy(() -> roundTrip(deepest))
        .hasMessage("The model nests more than 100 levels deep");
  }

  @Test
  void declaredSizesAreLimited() {
    Dense huge =
        new Dense(TensorType.of(ElementType.F32, 1L << 40, 1L << 40), ByteBuffer.allocate(4));

    assertThatThrownBy(() -> roundTrip(huge)).hasMessageEndingWith("is over the limit of 1 TiB");
  }

  private static Attribute roundTrip(Attribute value) {
    Op holder = Op.returning(List.of()).withAttributes(Map.of("held", value));
    Function main = Function.of("main", new Region(List.of(), List.of(holder)));
    ByteBuffer file = BytecodeWriter.write(new Program(Map.of("main", main), Map.of()), NEWEST);
    return BytecodeReader.read(file).main().body().ops().get(0).attribute("held", Attribute.class);
  }

  private static ByteBuffer fixture(String name) {
    return ByteBuffer.wrap(Fixtures.bytes(name));
  }
}
