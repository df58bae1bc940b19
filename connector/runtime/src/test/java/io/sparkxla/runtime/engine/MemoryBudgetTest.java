package io.sparkxla.runtime.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MemoryBudgetTest {
  private static final long GIB = 1L << 30;

  private final MemoryBudget budget =
      new MemoryBudget("cpu", new MemoryLimit(16 * GIB, GIB, GIB, 8 * GIB, ""));

  @ParameterizedTest
  @CsvSource({
    "a container with 4 GiB of overhead, 12288, 8192, 3840",
    "Spark's smallest container, 1408, 1024, 128",
    "a heap as large as the machine, 16384, 16384, 1024"
  })
  void theCpuGetsWhatAFullHeapLeaves(String where, long memory, long heap, long mebibytes) {
    assertThat(MemoryLimit.cpu(memory << 20, heap << 20, 2).total())
        .as(where)
        .isEqualTo(mebibytes << 20);
  }

  @Test
  void whatFitsOnlyInTheHeapsShareIsRefusedByDefault() {
    long machine =
        ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
    long heap = Runtime.getRuntime().maxMemory();
    MemoryBudget cpu = Backends.of(Placement.standalone(Map.of())).budget();

    assertThat(cpu.holds((double) (machine - heap / 2))).isFalse();
    assertThat(cpu.refusal("A row", 1))
        .hasMessageContainingAll("%,d of the %,d".formatted(heap, machine), "memoryOverhead");
  }

  @Test
  void runsShareWhatWeightsLeave() {
    assertThat(budget.exceedsShare(GIB / 2)).isFalse();
    assertThat(budget.makeRoomForRun(5 * GIB)).isTrue();

    budget.reserveWeights(12 * GIB);

    assertThat(budget.exceedsShare(GIB / 4)).isFalse();
    assertThat(budget.exceedsShare(GIB / 2)).isTrue();
    assertThat(budget.isLarge(GIB / 2)).isTrue();
    assertThat(budget.makeRoomForRun(4 * GIB)).isTrue();
    assertThat(budget.makeRoomForRun(5 * GIB)).isFalse();
  }

  @Test
  void largeRunsWaitUntilTheyFitBesideEachOther() {
    CompletableFuture<Void> tooLarge = new CompletableFuture<>();

    budget.inTurn(
        3 * GIB,
        () -> {
          assertThat(CompletableFuture.runAsync(() -> budget.inTurn(3 * GIB, () -> {})))
              .succeedsWithin(1, TimeUnit.MINUTES);
          new Thread(() -> budget.inTurn(15 * GIB, () -> tooLarge.complete(null))).start();
          assertThatThrownBy(() -> tooLarge.get(200, TimeUnit.MILLISECONDS))
              .isInstanceOf(TimeoutException.class);
        });

    assertThat(tooLarge).succeedsWithin(1, TimeUnit.MINUTES);
  }

  @Test
  void aKilledTaskStopsWaiting() {
    budget.inTurn(
        15 * GIB,
        () -> {
          Thread.currentThread().interrupt();
          assertThatThrownBy(() -> budget.inTurn(2 * GIB, () -> {}))
              .isInstanceOf(CancellationException.class);
          assertThat(Thread.interrupted()).isTrue();
        });
  }
}
