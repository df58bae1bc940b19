package io.sparkxla.benchmarks;

import static io.sparkxla.runtime.dlpack.CopyMode.NEVER;

import ai.onnxruntime.OnnxJavaType;
import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import io.sparkxla.runtime.arrow.ArrowTensors;
import io.sparkxla.runtime.dlpack.DlPack;
import io.sparkxla.runtime.memory.AlignedMemory;
import io.sparkxla.runtime.pjrt.Client;
import io.sparkxla.runtime.pjrt.Device;
import io.sparkxla.runtime.pjrt.DeviceBuffer;
import io.sparkxla.runtime.pjrt.Executable;
import io.sparkxla.runtime.pjrt.PjrtPlugin;
import io.sparkxla.stablehlo.ir.TensorType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.complex.FixedSizeListVector;

/**
 * Scores one Arrow vector again and again without Spark, by the DLPack API and by ONNX Runtime.
 * Takes the two model files and a number of batches, and prints the seconds that each needs for
 * that many.
 */
public final class DlPackLoop {
  private static final ArrowTensors ARROW = new ArrowTensors(new RootAllocator());
  private static final OrtEnvironment ORT = OrtEnvironment.getEnvironment();
  private static final long NANOS = 3_000_000_000L;

  private DlPackLoop() {}

  public static void main(String[] args) throws Exception {
    ByteBuffer module = ByteBuffer.wrap(Files.readAllBytes(Path.of(args[0])));
    try (Client client = PjrtPlugin.cpu().createClient(Map.of());
        Executable program = client.compile(module, Map.of());
        FieldVector input = ARROW.allocate(program.parameters().get(0), AlignedMemory.INSTANCE);
        OrtSession session = ORT.createSession(args[1])) {
      TensorType type = program.parameters().get(0);
      ByteBuffer values = values(input, type.bytes());
      Random random = new Random(0);
      for (int at = 0; at < values.limit(); at += Float.BYTES) {
        values.putFloat(at, (float) random.nextGaussian());
      }
      Callable<Float> ours = () -> xla(program, client.devices().get(0), input);
      TensorType result = program.results().get(0);
      ByteBuffer output =
          ByteBuffer.allocateDirect((int) result.bytes()).order(ByteOrder.nativeOrder());
      Callable<Float> theirs =
          () -> onnx(session, values, type.shape().sizes(), output, result.shape().sizes());
      if (!(Math.abs(ours.call() - theirs.call()) < 1e-5)) {
        throw new IllegalStateException("The results disagree");
      }
      long batches = Long.parseLong(args[2]);
      System.out.println(batches * seconds(ours) + " " + batches * seconds(theirs));
    }
  }

  private static float xla(Executable program, Device device, FieldVector input) {
    try (DeviceBuffer argument =
            DlPack.toBuffer(ARROW.toTensor(input, NEVER).value(), device, NEVER).value();
        DeviceBuffer result = program.execute(device, List.of(argument)).get(0);
        FieldVector output = ARROW.toVector(DlPack.fromBuffer(result), NEVER).value()) {
      return values(output, Float.BYTES).getFloat(0);
    }
  }

  private static float onnx(
      OrtSession session, ByteBuffer input, long[] shape, ByteBuffer output, long[] outputShape)
      throws OrtException {
    try (OnnxTensor x = OnnxTensor.createTensor(ORT, input, shape, OnnxJavaType.FLOAT);
        OnnxTensor y = OnnxTensor.createTensor(ORT, output, outputShape, OnnxJavaType.FLOAT)) {
      session.run(Map.of("in0", x), Map.of("out", y)).close();
      return output.getFloat(0);
    }
  }

  private static ByteBuffer values(FieldVector lists, long bytes) {
    FieldVector items = ((FixedSizeListVector) lists).getDataVector();
    return items.getDataBuffer().nioBuffer(0, (int) bytes).order(ByteOrder.nativeOrder());
  }

  /** The mean time of a call, after as long again of warming up. */
  private static double seconds(Callable<?> step) throws Exception {
    double mean = 0;
    for (int round = 0; round < 2; round++) {
      long start = System.nanoTime();
      long calls = 0;
      for (; System.nanoTime() - start < NANOS; calls++) {
        step.call();
      }
      mean = (double) (System.nanoTime() - start) / 1e9 / (double) calls;
    }
    return mean;
  }
}
