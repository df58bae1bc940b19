package io.sparkxla.runtime.batch;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparkxla.runtime.GpuTest;
import io.sparkxla.runtime.engine.Backend;
import io.sparkxla.runtime.engine.Backends;
import io.sparkxla.runtime.engine.TestModels;
import io.sparkxla.runtime.memory.Cleanup;
import io.sparkxla.runtime.memory.NativeBytes;
import io.sparkxla.runtime.memory.Raw;
import io.sparkxla.runtime.pjrt.Device;
import io.sparkxla.runtime.pjrt.DeviceBuffer;
import io.sparkxla.runtime.pjrt.Executable;
import io.sparkxla.stablehlo.bytecode.BytecodeWriter;
import io.sparkxla.stablehlo.text.TextParser;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Other work takes the card's memory after the batch size has been chosen. */
@GpuTest
class OutOfMemoryGpuTest {
  private static final long LEFT_FREE = 400L << 20;

  // The largest of x, x + 1, ... x + 65535, through 256 KiB per row that cannot be fused away.
  private static final String WIDE =
      """
      func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
        %b = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> tensor<i32>
        %rows = stablehlo.reshape %b : (tensor<i32>) -> tensor<1xi32>
        %width = stablehlo.constant dense<65536> : tensor<1xi32>
        %shape = stablehlo.concatenate %rows, %width, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
        %wide = stablehlo.dynamic_broadcast_in_dim %x, %shape, dims = [0] : (tensor<?xf32>, tensor<2xi32>) -> tensor<?x65536xf32>
        %steps = stablehlo.dynamic_iota %shape, dim = 1 : (tensor<2xi32>) -> tensor<?x65536xf32>
        %sum = stablehlo.add %wide, %steps : tensor<?x65536xf32>
        %kept = stablehlo.optimization_barrier %sum : tensor<?x65536xf32>
        %zero = stablehlo.constant dense<0.0> : tensor<f32>
        %max = stablehlo.reduce(%kept init: %zero) applies stablehlo.maximum across dimensions = [1] : (tensor<?x65536xf32>, tensor<f32>) -> tensor<?xf32>
        return %max : tensor<?xf32>
      }
      """;

  private final Backend backend = Backends.of(TestModels.placement());

  @Test
  void batchIsHalvedAndEveryRowComesOutOnce() {
    long handles = NativeBytes.handles();
    List<DeviceBuffer> ballast = new ArrayList<>();
    try (Scorer scorer =
        Scorer.open(
            TestModels.text(WIDE), TestModels.options(), Map.of(), TestModels.placement())) {
      int full = scorer.batchSize();
      ballast.addAll(fillAllBut(LEFT_FREE, backend.client().devices().get(0)));

      try (Batch batch = scorer.newBatch(full)) {
        for (int row = 0; row < full; row++) {
          Raw.putFloat(batch.inputAddress(0) + 4L * row, row);
        }
        batch.submit(full);
        batch.await();
        for (int row = 0; row < full; row++) {
          assertThat(Raw.getFloat(batch.outputAddress(0) + 4L * row)).isEqualTo(row + 65535f);
        }
      }
      assertThat(scorer.batchSize()).isLessThan(full);
      assertThat(scorer.counters().rows()).isEqualTo(full);
    } finally {
      Cleanup.closeAll(ballast);
    }
    assertThat(NativeBytes.handles()).isEqualTo(handles);
  }

  /** In small pieces, so that they also fill what the allocator has already reserved. */
  private List<DeviceBuffer> fillAllBut(long bytes, Device device) {
    String piece =
        """
        func.func @main() -> tensor<16777216xi32> {
          %0 = stablehlo.iota dim = 0 : tensor<16777216xi32>
          return %0 : tensor<16777216xi32>
        }
        """;
    ByteBuffer bytecode =
        BytecodeWriter.write(
            TextParser.parse(ByteBuffer.wrap(piece.getBytes(StandardCharsets.UTF_8))),
            backend.client().plugin().stablehloVersion());
    List<DeviceBuffer> buffers = new ArrayList<>();
    try (Executable fill = backend.client().compile(bytecode, Map.of())) {
      while (backend.budget().totalBytes() - device.memoryStats().orElseThrow().bytesInUse()
          > bytes) {
        buffers.addAll(fill.execute(device, List.of()));
        buffers.get(buffers.size() - 1).await();
      }
    }
    return buffers;
  }
}
