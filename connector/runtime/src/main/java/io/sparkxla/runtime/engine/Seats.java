package io.sparkxla.runtime.engine;

import io.sparkxla.runtime.pjrt.Device;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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
  private final Map<Thread, Held> byTask = new HashMap<>();

  Seats(List<Device> shared, List<Device> lanes) {
    this.shared = shared;
    this.lanes = lanes;
    this.users = new int[shared.size()];
  }

  /** The task's seat if it has one, since its models run in turn; or else the least used. */
  synchronized Lease<Seat> take(Thread task) {
    Held held = byTask.computeIfAbsent(task, unused -> new Held(leastUsed()));
    if (held.leases++ == 0) {
      users[held.seat]++;
    }
    return new Lease<>(new Seat(this, held.seat), () -> release(task, held));
  }

  Device shared(int seat) {
    return shared.get(seat);
  }

  /** A seat's lane, while over half of the slots are scoring. */
  synchronized Optional<Device> lane(int seat) {
    boolean crowded = 2 * byTask.size() > lanes.size();
    return crowded && seat < lanes.size() ? Optional.of(lanes.get(seat)) : Optional.empty();
  }

  private int leastUsed() {
    int best = 0;
    for (int i = 1; i < users.length; i++) {
      best = users[i] < users[best] ? i : best;
    }
    return best;
  }

  private synchronized void release(Thread task, Held held) {
    if (--held.leases == 0) {
      users[held.seat]--;
      byTask.remove(task);
    }
  }

  private static final class Held {
    final int seat;
    int leases;

    Held(int seat) {
      this.seat = seat;
    }
  }
}
