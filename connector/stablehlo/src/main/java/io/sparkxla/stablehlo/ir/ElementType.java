package io.sparkxla.stablehlo.ir;

/** The type of one tensor element. {@link #toString} gives its name in StableHLO text. */
public enum ElementType implements Type {
  BOOL("i1", Kind.BOOL, 1),
  I2("i2", Kind.SIGNED, 2),
  I4("i4", Kind.SIGNED, 4),
  I8("i8", Kind.SIGNED, 8),
  I16("i16", Kind.SIGNED, 16),
  I32("i32", Kind.SIGNED, 32),
  I64("i64", Kind.SIGNED, 64),
  INDEX("index", Kind.SIGNED, 64),
  U2("ui2", Kind.UNSIGNED, 2),
  U4("ui4", Kind.UNSIGNED, 4),
  U8("ui8", Kind.UNSIGNED, 8),
  U16("ui16", Kind.UNSIGNED, 16),
  U32("ui32", Kind.UNSIGNED, 32),
  U64("ui64", Kind.UNSIGNED, 64),
  F4E2M1FN("f4E2M1FN", Kind.FLOAT, 4),
  F6E2M3FN("f6E2M3FN", Kind.FLOAT, 6),
  F6E3M2FN("f6E3M2FN", Kind.FLOAT, 6),
  F8E3M4("f8E3M4", Kind.FLOAT, 8),
  F8E4M3("f8E4M3", Kind.FLOAT, 8),
  F8E4M3FN("f8E4M3FN", Kind.FLOAT, 8),
  F8E4M3FNUZ("f8E4M3FNUZ", Kind.FLOAT, 8),
  F8E4M3B11FNUZ("f8E4M3B11FNUZ", Kind.FLOAT, 8),
  F8E5M2("f8E5M2", Kind.FLOAT, 8),
  F8E5M2FNUZ("f8E5M2FNUZ", Kind.FLOAT, 8),
  F8E8M0FNU("f8E8M0FNU", Kind.FLOAT, 8),
  BF16("bf16", Kind.FLOAT, 16),
  F16("f16", Kind.FLOAT, 16),
  TF32("tf32", Kind.FLOAT, 32),
  F32("f32", Kind.FLOAT, 32),
  F64("f64", Kind.FLOAT, 64),
  C64("complex<f32>", Kind.COMPLEX, 64),
  C128("complex<f64>", Kind.COMPLEX, 128);

  public enum Kind {
    BOOL,
    SIGNED,
    UNSIGNED,
    FLOAT,
    COMPLEX
  }

  private final String text;
  private final Kind kind;
  private final int bits;

  ElementType(String text, Kind kind, int bits) {
    this.text = text;
    this.kind = kind;
    this.bits = bits;
  }

  public Kind kind() {
    return kind;
  }

  public int bits() {
    return bits;
  }

  /** The bytes that one element takes in memory, where narrower types fill a whole byte. */
  public int bytes() {
    return (bits + 7) / 8;
  }

  public boolean isInteger() {
    return kind == Kind.SIGNED || kind == Kind.UNSIGNED;
  }

  /** Whether this is an integer or a boolean. */
  public boolean isWhole() {
    return isInteger() || kind == Kind.BOOL;
  }

  public boolean isComplex() {
    return kind == Kind.COMPLEX;
  }

  /** The type of each part of a complex number. Any other type is its own. */
  public ElementType realPart() {
    return switch (this) {
      case C64 -> F32;
      case C128 -> F64;
      default -> this;
    };
  }

  public boolean isFloat() {
    return kind == Kind.FLOAT;
  }

  @Override
  public String toString() {
    return text;
  }
}
