package io.sparkxla.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.sparkxla.XlaModel;
import io.sparkxla.stablehlo.bytecode.BytecodeWriter;
import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.ElementType;
import io.sparkxla.stablehlo.ir.Function;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Program;
import io.sparkxla.stablehlo.ir.Region;
import io.sparkxla.stablehlo.ir.TensorType;
import io.sparkxla.stablehlo.text.TextParser;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;

/**
 * A model of any size whose results are known exactly: {@code factor} times the sum of a row of two
 * floats. Its weights are embedded, and each layer only rotates its input.
 */
record Chain(Path file, int factor) {
  private static final int[] STABLEHLO_VERSION = {1, 13, 0};
  private static final int WIDE = 1024; // a layer of 4 MiB

  static Chain small(Path folder, int factor) {
    return write(folder, factor, 128, 2);
  }

  static Chain ofMegabytes(int megabytes, Path folder, int factor) {
    return write(folder, factor, WIDE, megabytes / 4);
  }

  Column predict(Column features) {
    return XlaModel.at(file.toString()).predict(features);
  }

  /** Scores this many rows, and checks that each comes once, in order, with its own result. */
  void check(SparkSession spark, int rows) {
    Dataset<Row> scored =
        spark.range(0, rows, 1, 2).withColumn("p", predict(functions.expr("array(id, 1)")));
    assertThat(scored.collectAsList())
        .isEqualTo(
            LongStream.range(0, rows)
                .mapToObj(id -> RowFactory.create(id, (id + 1f) * factor))
                .toList());
  }

  static Chain write(Path folder, int factor, int width, int layers) {
    Region body = TextParser.parse(UTF_8.encode(text(factor, width, layers))).main().body();
    List<Op> ops = new ArrayList<>(body.ops());
    for (int layer = 0; layer < layers; layer++) {
      ops.set(layer, ops.get(layer).withAttributes(Map.of("value", rotation(width, layer + 1))));
    }
    Function main = Function.of("main", new Region(body.arguments(), ops));
    Path file = folder.resolve("chain-%d-%d-%d.mlirbc".formatted(factor, width, layers));
    try (FileChannel out = FileChannel.open(file, CREATE_NEW, WRITE)) {
      out.write(
          BytecodeWriter.write(new Program(Map.of("main", main), Map.of()), STABLEHLO_VERSION));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return new Chain(file, factor);
  }

  /** The first ops stand for the layers' weights. */
  @SuppressWarnings("OrphanedFormatString") // the percent signs are MLIR's
  private static String text(int factor, int width, int layers) {
    StringBuilder text =
        new StringBuilder("func.func @main(%x: tensor<?x2xf32>) -> tensor<?xf32> {\n");
    for (int i = 0; i < layers; i++) {
      text.append("%wI = stablehlo.constant dense<0.0> : tensor<NxNxf32>\n".replace("I", "" + i));
    }
    text.append(
        """
        %in = stablehlo.constant dense<FACTOR.0> : tensor<2xNxf32>
        %h0 = stablehlo.dot_general %x, %in, contracting_dims = [1] x [0]
            : (tensor<?x2xf32>, tensor<2xNxf32>) -> tensor<?xNxf32>
        """
            .replace("FACTOR", "" + factor));
    for (int i = 0; i < layers; i++) {
      text.append(
          """
          %hJ = stablehlo.dot_general %hI, %wI, contracting_dims = [1] x [0]
              : (tensor<?xNxf32>, tensor<NxNxf32>) -> tensor<?xNxf32>
          """
              .replace("I", "" + i)
              .replace("J", "" + (i + 1)));
    }
    text.append(
        """
        %far = stablehlo.constant dense<1.0e30> : tensor<f32>
        %y = stablehlo.reduce(%hI init: %far) applies stablehlo.minimum across dimensions = [1]
            : (tensor<?xNxf32>, tensor<f32>) -> tensor<?xf32>
        return %y : tensor<?xf32>
        }
        """
            .replace("I", "" + layers));
    return text.toString().replace("N", "" + width);
  }

  private static Dense rotation(int width, int places) {
    ByteBuffer matrix =
        ByteBuffer.allocate(Float.BYTES * width * width).order(ByteOrder.LITTLE_ENDIAN);
    for (int row = 0; row < width; row++) {
      matrix.putFloat(Float.BYTES * (row * width + (row + places) % width), 1);
    }
    return new Dense(TensorType.of(ElementType.F32, width, width), matrix);
  }
}
