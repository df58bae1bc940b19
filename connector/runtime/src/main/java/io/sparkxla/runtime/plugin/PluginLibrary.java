package io.sparkxla.runtime.plugin;

import com.sun.jna.Function;
import com.sun.jna.Library;
import com.sun.jna.NativeLibrary;
import io.sparkxla.runtime.memory.Libc;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.zip.CRC32;

/** Opens a plugin's shared library, after checking for what would end the process. */
public final class PluginLibrary {
  /** RTLD_LAZY without JNA's usual RTLD_GLOBAL, so that two plugins keep their symbols apart. */
  private static final int OPEN_FLAGS = 1;

  private static final int CHUNK_BYTES = 1 << 18;
  private static final int ELF_MAGIC = 0x464c457f;
  private static final int ELF_HEADER_BYTES = 64;
  private static final String NAME_A_PLUGIN =
      "Set spark.xla.plugin to the .so file of a PJRT plugin, or leave it unset";

  private PluginLibrary() {}

  /**
   * Returns the library's {@code GetPjrtApi}. JNA closes the library once that is collected.
   *
   * @throws PluginException with the loader's reason
   */
  public static Function open(Path file) {
    PluginException.requireLinux(file);
    if (!Files.isRegularFile(file)) {
      throw new PluginException(file, "there is no such file", NAME_A_PLUGIN, null);
    }
    try {
      requireWhole(file);
      XlaFlags.check(System.getenv().getOrDefault("XLA_FLAGS", ""), file);
    } catch (IOException e) {
      throw new PluginException(file, e.toString(), "Make the file readable for this user", e);
    }

    NativeLibrary library = load(file);
    try {
      return library.getFunction("GetPjrtApi");
    } catch (UnsatisfiedLinkError e) {
      throw new PluginException(file, "the library has no GetPjrtApi", NAME_A_PLUGIN, e);
    }
  }

  /** Tells a plugin's builds apart, and a damaged copy, at the speed of reading the file. */
  public static String checksum(Path file) {
    try (FileChannel in = FileChannel.open(file)) {
      CRC32 crc = new CRC32();
      ByteBuffer chunk = ByteBuffer.allocateDirect(CHUNK_BYTES);
      while (in.read(chunk.clear()) >= 0) {
        crc.update(chunk.flip());
      }
      return Long.toHexString(crc.getValue());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static NativeLibrary load(Path file) {
    try {
      Libc.defaultEnvironment("TF_CPP_MIN_LOG_LEVEL", "1"); // warnings and errors, as in JAX
      return NativeLibrary.getInstance(
          file.toAbsolutePath().toString(), Map.of(Library.OPTION_OPEN_FLAGS, OPEN_FLAGS));
    } catch (LinkageError e) {
      // JNA tries several names, and keeps the loader's answer to each. The first is for our path.
      Throwable first = e.getSuppressed().length > 0 ? e.getSuppressed()[0] : e;
      throw new PluginException(
          file,
          String.valueOf(first.getMessage()).strip(),
          "Install any library that is named as missing. The plugin must be built for this processor, needs glibc 2.27 or later, and cannot lie on a noexec mount (see spark.xla.cacheDir)",
          e);
    }
  }

  /** The loader maps a truncated library without complaint, and the process dies of SIGBUS. */
  private static void requireWhole(Path file) throws IOException {
    try (FileChannel in = FileChannel.open(file)) {
      ByteBuffer header = ByteBuffer.allocate(ELF_HEADER_BYTES).order(ByteOrder.LITTLE_ENDIAN);
      if (in.read(header) < ELF_HEADER_BYTES || header.getInt(0) != ELF_MAGIC) {
        throw new PluginException(file, "it is not a shared library", NAME_A_PLUGIN, null);
      }
      long sectionTableOffset = header.getLong(40);
      boolean is64Bit = header.get(4) == 2;
      if (is64Bit && sectionTableOffset > in.size()) {
        throw new PluginException(
            file, "it is cut short at %d bytes".formatted(in.size()), "Install it again", null);
      }
    }
  }
}
