package io.sparkxla.runtime.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.zip.ZipInputStream;

/** Text files inside the bundled wheel. */
public final class Wheel {
  private Wheel() {}

  public static String read(String entry) throws IOException {
    try (ZipInputStream in = BundledPlugin.openWheel()) {
      BundledPlugin.seek(in, entry);
      return new String(in.readAllBytes(), UTF_8);
    }
  }
}
