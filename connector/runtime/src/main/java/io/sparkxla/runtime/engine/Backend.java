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
  private final List<Device> devices;
  private final int[] users;

  Backend(String name, Compiler compiler, HostMemory memory, MemoryLimit limit) {
    this.name = name;
    this.compiler = compiler;
    this.memory = memory;
    this.budget = new MemoryBudget(name, limit);
    this.devices = compiler.client().devices();
    this.users = new int[devices.size()];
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

  /** The device that the fewest tasks are using. */
  @Internal
  public synchronized Lease<Device> leaseDevice() {
    int best = 0;
    for (int i = 1; i < users.length; i++) {
      best = users[i] < users[best] ? i : best;
    }
    int chosen = best;
    users[chosen]++;
    return new Lease<>(devices.get(chosen), () -> release(chosen));
  }

  Compiler compiler() {
    return compiler;
  }

  private synchronized void release(int device) {
    users[device]--;
  }

  @Override
  public String toString() {
    return name;
  }
}
