package io.sparkxla.stablehlo.lower;

import io.sparkxla.stablehlo.Argument;
import io.sparkxla.stablehlo.StaticModule;
import io.sparkxla.stablehlo.ir.Region;
import io.sparkxla.stablehlo.ir.Value;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Prepares a static module for one kind of device.
 *
 * <p>The program keeps no attribute of {@code main}'s arguments and results. So whatever the export
 * asked for, no input is donated, and every tensor is row-major and in the device's own memory.
 */
public final class Lowering {
  private Lowering() {}

  public static Lowered lower(StaticModule module, Target target) {
    Region body = Regions.rewrite(module.body(), (op, out) -> Products.lower(op, out, target));
    if (target.isCpu()) {
      body = Residuals.store(body);
      body = Regions.rewrite(body, Pooling::lower);
      body = Regions.rewrite(body, Convolutions::lower);
      body = Regions.rewrite(body, Extrema::lower);
    }
    Map<Value, Source> sources = new LinkedHashMap<>();
    for (int i = 0; i < module.arguments().size(); i++) {
      sources.put(body.arguments().get(i), source(module.arguments().get(i)));
    }
    Hoisting.Hoisted hoisted = Hoisting.hoist(body, sources, target);
    return new Lowered(
        hoisted.program(), hoisted.arguments(), CompilerOptions.choose(body, target));
  }

  private static Source source(Argument argument) {
    return argument instanceof Argument.Stored stored
        ? new Source.Stored(stored.tensor())
        : new Source.Input(((Argument.Input) argument).index());
  }
}
