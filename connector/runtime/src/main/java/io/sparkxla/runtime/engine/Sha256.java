package io.sparkxla.runtime.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** The content hashes that identify models and executables, in hexadecimal. */
public final class Sha256 {
  private static final int BUFFER_BYTES = 1 << 20;

  /** As {@link java.io.OutputStream#write(byte[], int, int)}. */
  public interface Sink {
    void write(byte[] bytes, int offset, int count) throws IOException;
  }

  private Sha256() {}

  /** Copies a stream to its end, and returns the hash of the very bytes that were written. */
  public static String copy(InputStream content, Sink sink) throws IOException {
    MessageDigest digest = newDigest();
    byte[] buffer = new byte[BUFFER_BYTES];
    for (int count; (count = content.readNBytes(buffer, 0, buffer.length)) > 0; ) {
      digest.update(buffer, 0, count);
      sink.write(buffer, 0, count);
    }
    return HexFormat.of().formatHex(digest.digest());
  }

  /** The identity of a model together with its weights, from the hash of each. */
  public static String ofPair(String model, String weights) {
    return of(model + weights, ByteBuffer.allocate(0));
  }

  /** The hash of a text followed by some bytes. */
  static String of(String text, ByteBuffer bytes) {
    MessageDigest digest = newDigest();
    digest.update(text.getBytes(UTF_8));
    digest.update(bytes.duplicate());
    return HexFormat.of().formatHex(digest.digest());
  }

  private static MessageDigest newDigest() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JVM has SHA-256", e);
    }
  }
}
