package io.sparkxla.stablehlo.rows;

import io.sparkxla.stablehlo.Model;
import io.sparkxla.stablehlo.ShapeException;
import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.Function;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Program;
import io.sparkxla.stablehlo.ir.Region;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.specialize.Specializer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.LongSupplier;

/**
 * Which input shapes an export allows. Its constraints survive only as assertions in its code, so
 * the way to ask is to try.
 */
final class SizeRules {
  private static final List<Long> USUAL_SIZES =
      List.of(7L, 16L, 32L, 64L, 224L, 256L, 1024L, 6L, 4L, 3L, 2L, 1L);
  private static final int MOST_GUESSES = 5000;

  private final Model model;
  private final Program assertions;
  private final Memo<List<Shape>, Optional<String>> objections = new Memo<>(this::evaluate);

  SizeRules(Model model) {
    this.model = model;
    assertions = assertionsOf(model.program());
  }

  /** The platform to specialize for when no device is at hand. */
  String anyPlatform() {
    List<String> platforms = model.platforms();
    return platforms.isEmpty() || platforms.contains("cpu") ? "cpu" : platforms.get(0);
  }

  /** JAX checks all sizes at the start of main; other programs have to be tried whole. */
  private static Program assertionsOf(Program program) {
    Function main = program.main();
    List<Op> ops = new ArrayList<>(main.body().ops());
    while (!ops.isEmpty() && !ops.get(ops.size() - 1).label().equals("@shape_assertion")) {
      ops.remove(ops.size() - 1);
    }
    if (ops.isEmpty()) {
      return program;
    }
    ops.add(Op.returning(List.of()));
    Map<String, Function> functions = new LinkedHashMap<>(program.functions());
    functions.put("main", Function.of("main", new Region(main.body().arguments(), ops)));
    return new Program(functions, program.attributes());
  }

  boolean allows(List<Shape> inputShapes) {
    return objections.get(inputShapes).isEmpty();
  }

  /** Throws {@link ShapeException} for shapes that are not allowed. */
  void require(List<Shape> inputShapes) {
    Optional<String> objection = objections.get(inputShapes);
    if (objection.isPresent()) {
      throw new ShapeException(objection.get());
    }
  }

  private Optional<String> evaluate(List<Shape> inputShapes) {
    try {
      Specializer.specialize(
          assertions, model.argumentShapes(inputShapes), model.platformIndex(anyPlatform()));
      return Optional.empty();
    } catch (ShapeException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }

  /** Some allowed input shapes, always the same, or a {@link ShapeException}. */
  List<Shape> example() {
    for (long size : USUAL_SIZES) {
      List<Shape> shapes = shapesFor(() -> size);
      if (allows(shapes)) {
        return shapes;
      }
    }
    List<Long> sizes = likelySizes();
    Random random = new Random(0);
    for (int guess = 0; guess < MOST_GUESSES; guess++) {
      List<Shape> shapes = shapesFor(() -> sizes.get(random.nextInt(sizes.size())));
      if (allows(shapes)) {
        return shapes;
      }
    }
    throw new ShapeException(
        "Found no input sizes that the model accepts. For instance: "
            + objections.get(shapesFor(() -> USUAL_SIZES.get(0))).orElseThrow());
  }

  private List<Shape> shapesFor(LongSupplier sizes) {
    Map<String, Long> symbols = new LinkedHashMap<>();
    model.signature().symbols().forEach(symbol -> symbols.put(symbol, sizes.getAsLong()));
    return model.signature().inputShapes(symbols);
  }

  /** The usual sizes, and the limits and factors that the signature and assertions mention. */
  private List<Long> likelySizes() {
    Set<Long> mentioned = new TreeSet<>();
    for (Op op : assertions.main().body().ops()) {
      if (op.attributes().get("value") instanceof Dense value
          && value.isSplat()
          && value.type().element().isInteger()) {
        mentioned.add(Math.abs(value.longAt(0)));
      }
    }
    model.signature().inputs().stream()
        .flatMap(input -> input.dims().stream())
        .forEach(dim -> dim.bound().ifPresent(mentioned::add));
    mentioned.removeIf(size -> size < 1 || size > 1 << 20);
    Set<Long> sizes = new TreeSet<>(USUAL_SIZES);
    for (long factor : mentioned) {
      Collections.addAll(sizes, factor, factor + 1);
      mentioned.forEach(least -> sizes.add((least + factor - 1) / factor * factor));
    }
    return List.copyOf(sizes);
  }
}
