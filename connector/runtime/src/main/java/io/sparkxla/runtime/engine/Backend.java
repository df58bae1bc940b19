package io.sparkxla.runtime.engine;

import io.sparkxla.runtime.Internal;
import io.sparkxla.runtime.memory.HostMemory;
import io.sparkxla.runtime.pjrt.Client;
import io.sparkxla.runtime.pjrt.Device;
import java.util.List;

/**
 * One PJRT client, and the host memory that feeds it. Thread-safe; lives as long as the process.
 */
public final class Backend {

  private final String name;
  private final Compiler compiler;
  private final HostMemory memory;
  private final MemoryBudget budget;
  private final Seats seats;

  Backend(
      String name, Compiler compiler, List<Device> lanes, HostMemory memory, MemoryLimit limit) {
    this.name = name;
    this.compiler = compiler;
    this.memory = memory;
    this.budget = new MemoryBudget(name, limit);
    this.seats = new Seats(compiler.client().devices(), lanes);
  }

  public Client client() {
    return compiler.client();
  }

  @Internal
  public String platform() {
    return client().platform();
  }

  @Internal
  public boolean isGpu() {
    return !platform().equals("cpu");
  }

  /** Where tensors are packed: aligned memory for a CPU, pinned memory for a GPU. */
  public HostMemory memory() {
    return memory;
  }

  @Internal
  public MemoryBudget budget() {
    return budget;
  }

  @Internal
  public Lease<Seat> takeSeat() {
    return seats.take(Thread.currentThread());
  }

  Compiler compiler() {
    return compiler;
  }

  @Override
  public String toString() {
    return name;
  }
}
