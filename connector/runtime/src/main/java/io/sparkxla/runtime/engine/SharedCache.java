package io.sparkxla.runtime.engine;

import io.sparkxla.runtime.memory.Cleanup;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Native resources that tasks share. Each is made once however many threads ask for it, and closed
 * only while nobody holds a lease. Room is made when an entry is added, least recently used first,
 * so the entries of a query that needs more than the bounds are not made again for each task.
 */
public final class SharedCache<K, V extends SharedCache.Resource> {

  public interface Resource extends AutoCloseable {
    long bytes();

    @Override
    void close();
  }

  private final int maxEntries;
  private final long maxBytes;
  private final Map<K, Entry<V>> entries = new LinkedHashMap<>(16, 0.75f, true);

  public SharedCache(int maxEntries, long maxBytes) {
    this.maxEntries = maxEntries;
    this.maxBytes = maxBytes;
  }

  /** If {@code maker} throws, nothing is kept, and the next caller tries again. */
  public Lease<V> lease(K key, Supplier<V> maker) {
    Entry<V> entry = use(key);
    try {
      boolean isNew = entry.value == null;
      V value = entry.get(maker);
      if (isNew) {
        evict((candidate, overfull) -> overfull);
      }
      return new Lease<>(value, () -> release(key, entry));
    } catch (RuntimeException | Error e) {
      release(key, entry);
      throw e;
    }
  }

  /** Closes the entries that match and are not in use. */
  void evictIdle(Predicate<K> matches) {
    evict((key, overfull) -> matches.test(key));
  }

  private synchronized Entry<V> use(K key) {
    Entry<V> entry = entries.computeIfAbsent(key, unused -> new Entry<>());
    entry.users++;
    return entry;
  }

  private synchronized void release(K key, Entry<V> entry) {
    if (--entry.users == 0 && entry.value == null) {
      entries.remove(key);
    }
  }

  private void evict(BiPredicate<K, Boolean> chosen) {
    Cleanup.closeAll(remove(chosen));
  }

  private synchronized List<V> remove(BiPredicate<K, Boolean> chosen) {
    List<V> removed = new ArrayList<>();
    long bytes = entries.values().stream().mapToLong(Entry::bytes).sum();
    for (Iterator<Map.Entry<K, Entry<V>>> all = entries.entrySet().iterator(); all.hasNext(); ) {
      Map.Entry<K, Entry<V>> next = all.next();
      V value = next.getValue().value;
      boolean overfull = bytes > maxBytes || entries.size() > maxEntries;
      if (value != null && next.getValue().users == 0 && chosen.test(next.getKey(), overfull)) {
        bytes -= value.bytes();
        removed.add(value);
        all.remove();
      }
    }
    return removed;
  }

  private static final class Entry<V extends Resource> {
    private int users; // guarded by the cache
    private volatile @Nullable V value;

    synchronized V get(Supplier<V> maker) {
      V made = value;
      if (made == null) {
        made = maker.get();
        value = made;
      }
      return made;
    }

    long bytes() {
      V made = value;
      return made == null ? 0 : made.bytes();
    }
  }
}
