package io.sparkxla.runtime.batch;

import static io.sparkxla.runtime.engine.TestModels.options;
import static io.sparkxla.runtime.engine.TestModels.placement;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assumptions.assumeThat;

import io.sparkxla.runtime.dlpack.CopyMode;
import io.sparkxla.runtime.engine.Backend;
import io.sparkxla.runtime.engine.Backends;
import io.sparkxla.runtime.engine.CallOptions;
import io.sparkxla.runtime.engine.LoadedModel;
import io.sparkxla.runtime.engine.ModelFiles;
import io.sparkxla.runtime.engine.TestModels;
import io.sparkxla.runtime.memory.AlignedMemory;
import io.sparkxla.runtime.memory.HostBuffer;
import io.sparkxla.runtime.memory.NativeBytes;
import io.sparkxla.runtime.memory.Raw;
import io.sparkxla.stablehlo.Fixtures;
import io.sparkxla.stablehlo.ModelException;
import io.sparkxla.stablehlo.Sample;
import io.sparkxla.stablehlo.ir.Dense;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScorerTest {
  private static final Sample DENSE = Fixtures.sample("dense");

  private final Backend backend = Backends.of(placement());
  private final ModelFiles dense = TestModels.fixture("dense.jaxexport");
  private long handles;

  @BeforeEach
  void noteHandles() {
    LoadedModel.unloadIdle();
    handles = NativeBytes.handles();
  }

  @AfterEach
  void nothingLeaks() {
    LoadedModel.unloadIdle();
    assertThat(NativeBytes.handles()).isEqualTo(handles);
  }

  @ParameterizedTest
  @CsvSource({"dense, 1", "dense, 20001", "dense_static, 13", "dense_multiple_of_8, 9"})
  void scoresAnyRowCount(String model, int rows) {
    try (Scorer scorer = open(TestModels.fixture(model + ".jaxexport"), options())) {
      score(scorer, rows);

      assertThat(scorer.counters().rows()).isEqualTo(rows);
      assertThat(scorer.counters().compiles()).isBetween(1L, 2L);
    }
  }

  @Test
  void fixedBatchSizePadsTheTail() {
    try (Scorer scorer = open(dense, options("batchSize", "4"))) {
      score(scorer, 5);

      assertThat(scorer.counters().batches()).isEqualTo(2);
      assertThat(scorer.counters().paddingRows()).isEqualTo(3);
      assertThat(scorer.counters().compiles()).isOne();
    }
  }

  @Test
  void batchSizeThatTheExportForbidsIsAnError() {
    ModelFiles model = TestModels.fixture("dense_multiple_of_8.jaxexport");
    try (Scorer scorer = open(model, options("batchSize", "12"))) {
      assertThatThrownBy(scorer::batchSize).hasMessageContaining("batchSize 12. Use 8");
    }
  }

  @ParameterizedTest
  @CsvSource({"NEVER, 112, 0", "IF_NEEDED, 112, 0", "ALWAYS, 0, 112"})
  void copyModeGovernsBothHandovers(CopyMode copy, long shared, long copied) {
    assumeThat(backend.isGpu()).isFalse();
    try (Scorer scorer = Scorer.open(dense, options("batchSize", "4"), Map.of(), backend, copy)) {
      score(scorer, 4);

      assertThat(scorer.counters().bytesShared()).isEqualTo(shared);
      assertThat(scorer.counters().bytesCopied()).isEqualTo(copied);
    }
  }

  @ParameterizedTest
  @CsvSource({"0, 4", "16, 4", "0, 3"})
  void lentRowsAreReadAndNeverWritten(int offset, int rows) {
    try (Scorer scorer = open(dense, options("batchSize", "4"));
        HostBuffer lent = AlignedMemory.INSTANCE.allocate(128);
        Batch batch = scorer.newBatch(rows)) {
      write(lent.address() + offset, 0, 4);
      byte[] before = Raw.getBytes(lent.address(), 128);
      batch.lend(0, lent.address() + offset, rows * 16L);
      batch.submit(rows);
      batch.await();

      check(batch, 0, rows);
      assertThat(Raw.getBytes(lent.address(), 128)).isEqualTo(before);
    }
  }

  @Test
  void tasksShareCompilesAndWeights() {
    ModelFiles model =
        new ModelFiles(
            dense.hash(),
            Fixtures.path("with_weights.jaxexport"),
            Fixtures.path("with_weights.safetensors"));
    ExecutorService threads = Executors.newFixedThreadPool(4);
    List<CompletableFuture<Long>> tasks =
        IntStream.range(0, 4)
            .mapToObj(task -> CompletableFuture.supplyAsync(() -> compiles(model), threads))
            .toList();

    assertThat(tasks.stream().mapToLong(CompletableFuture::join).sum()).isOne();
    threads.shutdown();
  }

  @Test
  void batchTooLargeForMemoryIsHalvedAndStaysSmall() {
    Backend small = TestModels.limited(backend, Long.MAX_VALUE, 40_000);
    int lowered;
    try (Scorer scorer = Scorer.open(dense, options(), Map.of(), small, CopyMode.IF_NEEDED)) {
      int full = scorer.batchSize();
      score(scorer, full + 7);
      lowered = scorer.batchSize();

      assertThat(lowered).isLessThanOrEqualTo(full / 4);
      assertThat(scorer.counters().rows()).isEqualTo(full + 7);
    }
    try (Scorer later = Scorer.open(dense, options(), Map.of(), small, CopyMode.IF_NEEDED)) {
      assertThat(later.batchSize()).isEqualTo(lowered);
    }
  }

  @ParameterizedTest
  @CsvSource({"batchAxis, 0, One row", "batchSize, 64, A batch of 64 rows"})
  void whatCannotFitIsRefusedWithItsSizes(String option, String value, String what) {
    Backend tiny = TestModels.limited(backend, 10, 10);
    try (Scorer scorer =
        Scorer.open(dense, options(option, value), Map.of(), tiny, CopyMode.IF_NEEDED)) {
      assertThatThrownBy(() -> score(scorer, 3))
          .isInstanceOf(ModelException.class)
          .hasMessageContainingAll(what + " of [f32[4]] cannot fit", "the limit is 10");
    }
  }

  @Test
  void closingFreesBatchesInFlight() {
    try (Scorer scorer = open(dense, options())) {
      List<Batch> abandoned = new ArrayList<>();
      for (int i = 0; i < 3; i++) {
        abandoned.add(scorer.newBatch(8));
        write(abandoned.get(i).inputAddress(0), 0, 8);
        abandoned.get(i).submit(8);
      }
      assertThat(NativeBytes.handles()).isGreaterThan(handles);
    }
  }

  @Test
  void modelThatMixesRowsNeverRuns() {
    try (Scorer scorer = open(TestModels.fixture("centered.jaxexport"), options())) {
      assertThatThrownBy(() -> score(scorer, 8)).hasMessageContaining("assumeIndependentRows");
    }
  }

  private static long compiles(ModelFiles model) {
    try (Scorer scorer = open(model, options("batchSize", "16"))) {
      score(scorer, 500);
      return scorer.counters().compiles();
    }
  }

  private static Scorer open(ModelFiles model, CallOptions options) {
    return Scorer.open(model, options, Map.of(), placement());
  }

  /** Scores the sample's rows, repeated as often as it takes, and compares each with JAX's. */
  static void score(Scorer scorer, int rows) {
    for (int done = 0; done < rows; ) {
      try (Batch batch = scorer.newBatch(rows - done)) {
        int count = Math.min(batch.capacity(), rows - done);
        write(batch.inputAddress(0), done, count);
        batch.submit(count);
        batch.await();
        check(batch, done, count);
        done += count;
      }
    }
  }

  private static void write(long address, int first, int rows) {
    for (int i = 0; i < rows * 4; i++) {
      Raw.putFloat(address + 4L * i, (float) cycle(DENSE.inputs().get(0), first * 4 + i));
    }
  }

  private static void check(Batch batch, int first, int rows) {
    long address = batch.outputAddress(0);
    Dense expected = DENSE.outputs().get(0);
    assertThat(
            IntStream.range(0, rows * 3)
                .filter(
                    i ->
                        !Sample.isClose(
                            Raw.getFloat(address + 4L * i), cycle(expected, first * 3 + i))))
        .isEmpty();
  }

  private static double cycle(Dense values, int index) {
    return values.doubleAt((int) (index % values.type().shape().elements()));
  }
}
