package io.sparkxla.runtime.engine;

import io.sparkxla.runtime.pjrt.Device;

/** One task's place among a backend's {@link Seats}. */
public final class Seat {
  private final Seats seats;
  private final int index;

  Seat(Seats seats, int index) {
    this.seats = seats;
    this.index = index;
  }

  /** Where the next run of this program is fastest. It may have to be loaded there first. */
  Device deviceFor(CompiledShape program) {
    return seats.lane(index).filter(program::loadOn).orElseGet(() -> seats.shared(index));
  }
}
