package io.sparkxla.runtime.engine;

import io.sparkxla.runtime.dlpack.CopyMode;
import io.sparkxla.runtime.dlpack.DlPack;
import io.sparkxla.runtime.dlpack.DlTensor;
import io.sparkxla.runtime.dlpack.Handover;
import io.sparkxla.runtime.memory.Cleanup;
import io.sparkxla.runtime.memory.HostBuffer;
import io.sparkxla.runtime.memory.Raw;
import io.sparkxla.runtime.pjrt.Device;
import io.sparkxla.runtime.pjrt.DeviceBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * One execution: tensors go in through DLPack, and results come back to host memory the same way.
 * Closing waits for whatever is still in flight. Not thread-safe.
 */
public final class Run implements AutoCloseable {
  private final Backend backend;
  private final CompiledShape program;
  private final Device device;
  private final CopyMode copy;
  private final List<DeviceBuffer> inputs = new ArrayList<>();
  private final List<DeviceBuffer> outputs = new ArrayList<>();
  private final List<DlTensor> downloads = new ArrayList<>();
  private final Lease<?> beforeExit;
  private long bytesShared;
  private long bytesCopied;

  /** The caller keeps the seat and the program until this is closed. */
  public Run(Backend backend, Seat seat, CompiledShape program, CopyMode copy) {
    this.backend = backend;
    this.program = program;
    this.copy = copy;
    this.beforeExit = ExitGate.enter();
    this.device = Cleanup.closeOnFailure(beforeExit, () -> seat.deviceFor(program));
  }

  /** Hands over the next input, and takes ownership of it. */
  public void add(DlTensor tensor) {
    // Between pinned memory and a GPU there is always one DMA, which even NEVER allows.
    CopyMode mode = backend.isGpu() ? CopyMode.IF_NEEDED : copy;
    long bytes = tensor.type().bytes();
    Handover<DeviceBuffer> handover = DlPack.toBuffer(tensor, device, mode);
    inputs.add(handover.value());
    count(handover.isShared(), bytes);
  }

  /** Hands over a copy of a heap tensor as the next input. */
  public void add(Tensor tensor) {
    HostBuffer host = backend.memory().allocate(tensor.data().length);
    Raw.putBytes(host.address(), tensor.data());
    add(DlTensor.of(host, tensor.type()));
  }

  /**
   * Starts the program, and on a GPU the download of its results. It waits for neither, unless the
   * run is so large that tasks must take turns.
   */
  public void start() {
    Runnable launch = () -> outputs.addAll(program.start(device, inputs));
    if (backend.budget().isLarge(program.runBytes())) {
      backend
          .budget()
          .inTurn(
              program.runBytes(),
              () -> {
                launch.run();
                outputs.forEach(DeviceBuffer::await);
              });
    } else {
      launch.run();
    }
    if (backend.isGpu()) {
      for (DeviceBuffer output : outputs) {
        downloads.add(DlPack.download(output, backend.memory().allocate(output.type().bytes())));
      }
    }
  }

  /** Waits for one result in host memory. Ask once for each; the caller owns the tensor. */
  public DlTensor take(int output) {
    DeviceBuffer buffer = outputs.get(output);
    buffer.await();
    if (backend.isGpu()) {
      count(false, buffer.type().bytes());
      DlTensor download = downloads.get(output);
      download.await();
      return download.view(download.type());
    }
    Handover<DlTensor> handover = DlPack.toHost(buffer, copy);
    count(handover.isShared(), buffer.type().bytes());
    return handover.value();
  }

  public int outputCount() {
    return outputs.size();
  }

  public long bytesShared() {
    return bytesShared;
  }

  public long bytesCopied() {
    return bytesCopied;
  }

  @Override
  public void close() {
    Cleanup.closeAll(
        () -> Cleanup.closeAll(downloads),
        () -> Cleanup.closeAll(outputs),
        () -> Cleanup.closeAll(inputs),
        beforeExit);
  }

  private void count(boolean shared, long bytes) {
    bytesShared += shared ? bytes : 0;
    bytesCopied += shared ? 0 : bytes;
  }
}
