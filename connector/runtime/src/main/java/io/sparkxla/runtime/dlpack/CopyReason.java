package io.sparkxla.runtime.dlpack;

/** Why memory was copied instead of shared. */
public enum CopyReason {
  REQUESTED("a copy was asked for"),
  OTHER_DEVICE("it is on another device"),
  STRIDED("its strides are not dense and row-major"),
  MISALIGNED(
      "its address is not aligned as the consumer needs (64 bytes for XLA on a CPU, 16 on a GPU)"),
  BIT_PACKED("one side packs several elements into a byte"),
  PLUGIN("the plugin does not share such memory");

  private final String description;

  CopyReason(String description) {
    this.description = description;
  }

  String description() {
    return description;
  }
}
