package io.sparkxla.stablehlo.rewrite;

import io.sparkxla.stablehlo.ir.Op;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The table of replacements for what a bare plugin lacks. */
public final class Rewrites {
  /** By op name, or by {@code @} and the target of a custom call or the name of a composite. */
  private static final Map<String, Rewrite> TABLE = table();

  private Rewrites() {}

  private static Map<String, Rewrite> table() {
    Map<String, Rewrite> table = new HashMap<>();
    NewerOps.register(table);
    CustomCalls.register(table);
    Lapack.register(table);
    return Map.copyOf(table);
  }

  /** Null when the op needs no replacement, or has none. */
  public static @Nullable Rewrite find(Op op) {
    return TABLE.get(op.name().equals("composite") ? "@" + op.text("name") : op.label());
  }
}
