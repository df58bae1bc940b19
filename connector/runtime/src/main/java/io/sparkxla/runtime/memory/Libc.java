package io.sparkxla.runtime.memory;

import com.sun.jna.NativeLibrary;
import java.nio.MappedByteBuffer;
import java.util.Arrays;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/** What the C library of a Linux process can do and Java cannot. */
public final class Libc {
  private static final NativeLibrary PROCESS = NativeLibrary.getProcess();
  private static final int MADV_DONTNEED = 4;
  private static final int SIG_BLOCK = 0;
  private static final int SIG_SETMASK = 2;
  private static final int SIGSET_WORDS = 16;

  /** SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV and SIGSYS: a crash is still reported. */
  private static final long FAULTS =
      LongStream.of(4, 5, 6, 7, 8, 11, 31).map(signal -> 1L << (signal - 1)).sum();

  private Libc() {}

  /**
   * Runs a step with every signal but the faults held back from this thread. Threads that native
   * code starts meanwhile inherit that for good.
   */
  public static <T> T withoutSignals(Supplier<T> step) {
    long[] blocked = Arrays.copyOf(new long[] {~FAULTS}, SIGSET_WORDS);
    long[] before = new long[SIGSET_WORDS];
    call("pthread_sigmask", SIG_BLOCK, blocked, before);
    try {
      return step.get();
    } finally {
      call("pthread_sigmask", SIG_SETMASK, before, 0L);
    }
  }

  /** Sets a variable for native code, unless the process was started with a value for it. */
  public static void defaultEnvironment(String name, String value) {
    if (System.getenv(name) == null) {
      setEnvironment(name, value);
    }
  }

  /** Java reads the environment once, so only native code sees what is set here. */
  public static void setEnvironment(String name, String value) {
    call("setenv", name, value, /* overwrite */ 1);
  }

  /**
   * Takes a mapped file out of the process's resident memory. Unlike unmapping it is safe while the
   * buffer is still reachable: a page that is touched again is read again.
   */
  public static void dropPages(MappedByteBuffer wholeFile) {
    call(
        "madvise",
        Raw.address(wholeFile.duplicate().clear()),
        (long) wholeFile.capacity(),
        MADV_DONTNEED);
  }

  /** Returns freed memory to the system. Otherwise each thread's arena keeps its own peak. */
  public static void trimHeap() {
    call("malloc_trim", 0L);
  }

  private static void call(String function, Object... arguments) {
    PROCESS.getFunction(function).invokeInt(arguments);
  }
}
