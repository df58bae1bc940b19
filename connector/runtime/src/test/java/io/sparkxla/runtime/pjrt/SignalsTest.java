package io.sparkxla.runtime.pjrt;

import static io.sparkxla.stablehlo.ir.ElementType.F32;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.jna.NativeLibrary;
import io.sparkxla.runtime.ChildJvm;
import io.sparkxla.runtime.dlpack.CopyMode;
import io.sparkxla.runtime.dlpack.DlPack;
import io.sparkxla.runtime.dlpack.DlTensor;
import io.sparkxla.runtime.memory.AlignedMemory;
import io.sparkxla.runtime.memory.HostBuffer;
import io.sparkxla.runtime.memory.Raw;
import io.sparkxla.stablehlo.ir.TensorType;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A sampling profiler sends signals to whichever thread is busy. */
class SignalsTest {
  private static final int SIGPROF = 27;
  private static final int ITIMER_PROF = 2;
  private static final String LONG_PRODUCT =
      """
      func.func @main(%x: tensor<2048x384xf32>, %w: tensor<384x4xf32>) -> tensor<2048x4xf32> {
        %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
            : (tensor<2048x384xf32>, tensor<384x4xf32>) -> tensor<2048x4xf32>
        return %y : tensor<2048x4xf32>
      }
      """;

  @Test
  void productsSurviveAProfilersSignals() throws Exception {
    assertThat(ChildJvm.start(SignalsTest.class, Map.of()).finish())
        .isEqualTo(new ChildJvm.Result(0, ""));
  }

  @Test
  void theCallersThreadTakesSignalsAgainAfterwards() throws Exception {
    List<String> before = blockedSignals();

    PjrtPlugin.cpu().createClient(Map.of()).close();

    assertThat(blockedSignals()).hasSize(1).isEqualTo(before);
  }

  public static void main(String[] arguments) {
    try (Client client = PjrtPlugin.cpu().createClient(Map.of());
        Executable product =
            client.compile(ByteBuffer.wrap(LONG_PRODUCT.getBytes(UTF_8)), Map.of());
        DeviceBuffer x = ones(client.devices().get(0), 2048, 384);
        DeviceBuffer w = ones(x.device(), 384, 4)) {
      sampleEveryMillisecond();
      for (int run = 0; run < 2000; run++) {
        try (DeviceBuffer y = product.execute(x.device(), List.of(x, w)).get(0)) {
          assertThat(Raw.getFloat(y.address())).isEqualTo(384);
        }
      }
    }
  }

  /** The handler does nothing: the frame that the kernel pushes for it is the danger. */
  private static void sampleEveryMillisecond() {
    NativeLibrary libc = NativeLibrary.getProcess();
    libc.getFunction("signal").invokeLong(new Object[] {SIGPROF, libc.getFunction("getpid")});
    Object[] timer = {ITIMER_PROF, new long[] {0, 1000, 0, 1000}, 0L};
    assertThat(libc.getFunction("setitimer").invokeInt(timer)).isZero();
  }

  private static DeviceBuffer ones(Device device, long... sizes) {
    TensorType type = TensorType.of(F32, sizes);
    HostBuffer host = AlignedMemory.INSTANCE.allocate(type.bytes());
    for (long at = 0; at < type.bytes(); at += Float.BYTES) {
      Raw.putFloat(host.address() + at, 1);
    }
    return DlPack.toBuffer(DlTensor.of(host, type), device, CopyMode.NEVER).value();
  }

  private static List<String> blockedSignals() throws Exception {
    return Files.readAllLines(Path.of("/proc/thread-self/status")).stream()
        .filter(line -> line.startsWith("SigBlk"))
        .toList();
  }
}
