package io.sparkxla.runtime.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparkxla.runtime.memory.NativeBytes;
import io.sparkxla.runtime.pjrt.Client;
import io.sparkxla.runtime.pjrt.Device;
import io.sparkxla.runtime.pjrt.PjrtPlugin;
import io.sparkxla.stablehlo.Fixtures;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.lower.Precision;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SeatsTest {
  @Test
  void tasksKeepToTheirLanesOnlyWhileMostSlotsAreBusy() {
    Backend cpu = Backends.of(Placement.standalone(Map.of("device", "cpu")));
    List<Shape> shapes = List.of(Fixtures.sample("dense").inputs().get(0).type().shape());
    LoadedModel.unloadIdle();
    long handles = NativeBytes.handles();
    try (Client left = lane();
        Client right = lane();
        Lease<LoadedModel> model =
            LoadedModel.lease(TestModels.fixture("dense.jaxexport"), List.of(), cpu);
        Lease<CompiledShape> program = model.get().compiled(shapes, Precision.EXPORTED, () -> {})) {
      Device shared = cpu.client().devices().get(0);
      List<Device> lanes = List.of(left.devices().get(0), right.devices().get(0));
      Seats seats = new Seats(List.of(shared, shared), lanes);

      try (Lease<Seat> first = seats.take(Thread.currentThread());
          Lease<Seat> otherModel = seats.take(Thread.currentThread())) {
        assertThat(first.get().deviceFor(program.get())).isSameAs(shared);
        try (Lease<Seat> second = seats.take(new Thread("other task"))) {
          assertThat(otherModel.get().deviceFor(program.get())).isSameAs(lanes.get(0));
          assertThat(first.get().deviceFor(program.get())).isSameAs(lanes.get(0));
          assertThat(second.get().deviceFor(program.get())).isSameAs(lanes.get(1));
        }
        assertThat(first.get().deviceFor(program.get())).isSameAs(shared);
      }
    }
    LoadedModel.unloadIdle();
    assertThat(NativeBytes.handles()).isEqualTo(handles);
  }

  private static Client lane() {
    return PjrtPlugin.cpu().createClient(Map.of("cpu_device_count", 1L));
  }
}
