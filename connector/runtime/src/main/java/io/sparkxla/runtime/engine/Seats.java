package io.sparkxla.runtime.engine;

import io.sparkxla.runtime.pjrt.Device;
import java.util.List;
import java.util.Optional;

/**
 * Shares a backend's devices among tasks. Thread-safe.
 *
 * <p>The devices of one CPU client split every op over one pool of threads. That lets a lone task
 * use idle cores, but busy tasks wait for each other's pieces and lose their caches. So each task
 * slot also has a lane: the device of a client of its own, with only that slot's share of threads.
 */
final class Seats {
  private final List<Device> shared;
  private final List<Device> lanes;
  private final int[] users;
  private int taken;

  Seats(List<Device> shared, List<Device> lanes) {
    this.shared = shared;
    this.lanes = lanes;
    this.users = new int[shared.size()];
  }

  /** The seat that the fewest tasks are using. */
  synchronized Lease<Seat> take() {
    int best = 0;
    for (int i = 1; i < users.length; i++) {
      best = users[i] < users[best] ? i : best;
    }
    int chosen = best;
    users[chosen]++;
    taken++;
    return new Lease<>(new Seat(this, chosen), () -> release(chosen));
  }

  Device shared(int seat) {
    return shared.get(seat);
  }

  /** A seat's lane, while over half of the slots are scoring. */
  synchronized Optional<Device> lane(int seat) {
    boolean crowded = 2 * taken > lanes.size();
    return crowded && seat < lanes.size() ? Optional.of(lanes.get(seat)) : Optional.empty();
  }

  private synchronized void release(int seat) {
    users[seat]--;
    taken--;
  }
}
