package io.sparkxla.runtime.batch;

import static io.sparkxla.runtime.engine.TestModels.options;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparkxla.runtime.NoLeaks;
import io.sparkxla.runtime.dlpack.CopyMode;
import io.sparkxla.runtime.engine.Backend;
import io.sparkxla.runtime.engine.Backends;
import io.sparkxla.runtime.engine.CallOptions;
import io.sparkxla.runtime.engine.LoadedModel;
import io.sparkxla.runtime.engine.ModelFiles;
import io.sparkxla.runtime.engine.Placement;
import io.sparkxla.runtime.engine.TestModels;
import io.sparkxla.runtime.memory.NativeBytes;
import io.sparkxla.runtime.memory.Raw;
import io.sparkxla.stablehlo.Fixtures;
import io.sparkxla.stablehlo.ModelException;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.weights.Safetensors;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** What cannot fit is refused before memory is taken for it. */
@ExtendWith(NoLeaks.class)
class TooLargeTest {
  private static final Path WEIGHTS = Fixtures.path("with_weights.safetensors");
  private static final long WEIGHT_BYTES =
      Safetensors.open(WEIGHTS).tensors().values().stream()
          .mapToLong(each -> each.type().bytes())
          .sum();

  private static final String NEGATE =
      """
      func.func @main(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
        %y = stablehlo.negate %x : tensor<?x?xf32>
        return %y : tensor<?x?xf32>
      }
      """;

  private final Backend backend = Backends.of(Placement.standalone(Map.of()));

  @BeforeAll
  static void startEmpty() {
    LoadedModel.unloadIdle();
  }

  @AfterEach
  void unload() {
    LoadedModel.unloadIdle();
  }

  @Test
  void aRowOfVariableSize() {
    try (Scorer scorer = open(TestModels.text(NEGATE), options(), 1 << 20);
        Window window = scorer.newWindow()) {
      long leased = NativeBytes.leased();

      assertThatThrownBy(() -> window.add(List.of(Shape.of(1_000_000_000))))
          .isExactlyInstanceOf(ModelException.class)
          .hasMessageContainingAll(
              "One row of [f32[1000000000]] cannot fit",
              "it needs 8,000,000,000 bytes, and the limit is 1,048,576");
      assertThat(NativeBytes.leased()).isEqualTo(leased);
      assertThat(window.add(List.of(Shape.of(3)))).isZero();
    }
  }

  @Test
  void aBatchSize() {
    CallOptions options = options("batchSize", "100000000");
    try (Scorer scorer = open(TestModels.fixture("dense.jaxexport"), options, 1 << 20)) {
      assertThatThrownBy(() -> scorer.newBatch(1))
          .hasMessageContainingAll(
              "A batch of 100000000 rows of [f32[4]] cannot fit", "2,800,000,000");
    }
  }

  @Test
  void weightsThatFitOnlyOneByOne() {
    ModelFiles model = withWeights();
    try (Scorer scorer = open(model, options(), WEIGHT_BYTES - 1)) {
      assertThatThrownBy(() -> scoreOneRow(scorer))
          .hasMessageContainingAll(
              "The model cannot fit", "it needs %,d bytes".formatted(WEIGHT_BYTES));
    }
  }

  @Test
  void aModelThatFitsOnlyOnceAnotherIsIdle() {
    // Room for two models and a run, which needs more than one model's weights, or for three
    // models.
    Backend small = limited(4 * WEIGHT_BYTES - 1);
    Supplier<Scorer> open =
        () ->
            Scorer.open(
                withWeights(), options("batchSize", "1"), Map.of(), small, CopyMode.IF_NEEDED);
    try (Scorer first = open.get();
        Scorer third = open.get();
        Scorer fourth = open.get()) {
      scoreOneRow(first);
      try (Scorer second = open.get()) {
        scoreOneRow(second);

        assertThatThrownBy(() -> scoreOneRow(third))
            .hasMessageContainingAll("One row", "beside %d of weights".formatted(3 * WEIGHT_BYTES));
        assertThatThrownBy(() -> scoreOneRow(fourth))
            .hasMessageContaining("beside those that other queries are using");
      }
      scoreOneRow(third);
    }
  }

  /** Another task may lower the batch size after a window has chosen the rows of a batch. */
  @Test
  void aGroupKeepsItsRoomWhenTheBatchSizeDrops() {
    var model = LoadedModel.lease(TestModels.text(NEGATE), List.of(), backend);
    try (Session session = new Session(model, options(), Map.of(), CopyMode.IF_NEEDED);
        Window window = new Window(session, new Variation(session))) {
      List<Shape> shapes = List.of(Shape.of(1));
      int rows = 1000;
      for (int row = 0; row < rows; row++) {
        Raw.putFloat(window.inputAddress(window.add(shapes), 0), row);
      }
      List<WindowRow> group =
          IntStream.range(0, rows)
              .mapToObj(
                  row ->
                      new WindowRow(
                          shapes,
                          shapes,
                          shapes,
                          new long[] {window.inputAddress(row, 0)},
                          new long[] {window.outputAddress(row, 0)}))
              .toList();
      session.shape(shapes).ladder().shrinkBelow(128);

      try (WindowRun run = new WindowRun(session, new Variation(session))) {
        run.start(new Grouping.Group(session.shape(shapes), group));
        run.finish();
      }

      for (int row = 0; row < rows; row++) {
        assertThat(Raw.getFloat(window.outputAddress(row, 0))).isEqualTo(-(float) row);
      }
    }
  }

  private static ModelFiles withWeights() {
    return new ModelFiles(
        UUID.randomUUID().toString(), Fixtures.path("with_weights.jaxexport"), WEIGHTS);
  }

  private Scorer open(ModelFiles model, CallOptions options, long limit) {
    return Scorer.open(model, options, Map.of(), limited(limit), CopyMode.IF_NEEDED);
  }

  private Backend limited(long bytes) {
    return TestModels.limited(backend, bytes, bytes);
  }

  private static void scoreOneRow(Scorer scorer) {
    ScorerTest.score(scorer, 1);
  }
}
