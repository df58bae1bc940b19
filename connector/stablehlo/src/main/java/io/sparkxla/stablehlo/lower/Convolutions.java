package io.sparkxla.stablehlo.lower;

import io.sparkxla.stablehlo.builder.OpBuilder;
import io.sparkxla.stablehlo.ir.Op;

/** Picks the fastest way to compute each convolution on a CPU. */
final class Convolutions {
  private Convolutions() {}

  static void lower(Op op, OpBuilder out) {
    ImageConvolution.of(op).ifPresentOrElse(images -> lower(images, out), () -> out.add(op));
  }

  private static void lower(ImageConvolution convolution, OpBuilder out) {
    Winograd winograd = new Winograd(convolution);
    if (winograd.gains()) {
      winograd.lower(out);
    } else if (KernelRows.gains(convolution)) {
      new KernelRows(convolution, out).lower();
    } else {
      out.add(convolution.op());
    }
  }
}
