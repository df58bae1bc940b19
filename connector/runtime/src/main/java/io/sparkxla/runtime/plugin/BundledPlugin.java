package io.sparkxla.runtime.plugin;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipInputStream;

/** The CPU plugin, whose wheel the build puts in the jar. */
public final class BundledPlugin {
  private static final String RELEASE = "xla_cpu_pjrt-0.0.1";
  private static final String LIBRARY_ENTRY = "xla_plugins/xla_cpu_pjrt/xla_cpu_pjrt.so";
  private static final int CHUNK_BYTES = 1 << 18;

  private BundledPlugin() {}

  /**
   * Returns the plugin's library in the cache. It is unpacked if it is absent, or no longer has the
   * checksum that it had when it was unpacked.
   *
   * @throws PluginException if this host cannot run the plugin or hold its copy
   */
  public static Path unpack(CacheFolder cache) {
    String library = RELEASE + "-" + architecture() + ".so";
    String checksum = library + ".crc32";
    PluginException.requireLinux(library);
    try {
      CacheFolder folder = cache.folder("plugin");
      return folder.getOrPublish(
          library,
          file -> matches(file, file.resolveSibling(checksum)),
          file -> {
            extract(file);
            String expected = PluginLibrary.checksum(file);
            folder.publish(checksum, record -> Files.writeString(record, expected));
          });
    } catch (UncheckedIOException e) {
      throw new PluginException(
          library,
          String.valueOf(e.getMessage()),
          "The plugin needs 260 MB in the cache folder (spark.xla.cacheDir), and an undamaged jar",
          e);
    }
  }

  /** Opens one file of the wheel. Reading to its end verifies it. */
  static ZipInputStream openEntry(String name) throws IOException {
    ZipInputStream wheel = new ZipInputStream(new BufferedInputStream(openWheel(), CHUNK_BYTES));
    try {
      for (ZipEntry entry; (entry = wheel.getNextEntry()) != null; ) {
        if (entry.getName().equals(name)) {
          return wheel;
        }
      }
      throw new ZipException("The bundled wheel lacks " + name);
    } catch (IOException e) {
      wheel.close();
      throw e;
    }
  }

  private static InputStream openWheel() {
    String wheel = "%s-py3-none-manylinux_2_27_%s.whl".formatted(RELEASE, architecture());
    InputStream stream = BundledPlugin.class.getResourceAsStream(wheel);
    if (stream == null) {
      throw new PluginException(
          wheel,
          "the jar holds no CPU plugin for " + architecture(),
          "Build the jar on a machine like this one, or set spark.xla.plugin to a plugin's path",
          null);
    }
    return stream;
  }

  private static void extract(Path file) throws IOException {
    try (InputStream in = openEntry(LIBRARY_ENTRY);
        OutputStream out = new BufferedOutputStream(Files.newOutputStream(file), CHUNK_BYTES)) {
      in.transferTo(out);
    }
  }

  private static boolean matches(Path file, Path checksum) throws IOException {
    return PrivateFiles.isPrivateFile(checksum)
        && Files.readString(checksum, ISO_8859_1).equals(PluginLibrary.checksum(file));
  }

  private static String architecture() {
    String name = System.getProperty("os.arch");
    return name.equals("amd64") ? "x86_64" : name;
  }
}
