package io.sparkxla.spark.parquet;

import io.sparkxla.runtime.memory.Cleanup;
import java.io.IOException;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.Util;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.ParquetDecodingException;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/** Steps through the pages of one column, and points the decoders at each. */
final class Pages implements AutoCloseable {
  final Runs repetitions = new Runs();
  final Runs definitions = new Runs();

  private final Values values;
  private final int repetitionBits;
  private final int definitionBits;
  private final int fullDefinition;
  private final ChunkInput input;
  private final Decompressor decompressor;
  private final Bytes page = new Bytes();
  private final Block covered = new Block();
  private CompressionCodecName codec = CompressionCodecName.UNCOMPRESSED;

  /** How many more entries, null or not, the chunk may hold. */
  private long entriesLeft;

  /** Whether the chunk's plain pages have each said, in one run, that every entry has a value. */
  private boolean allPresentSoFar;

  /** The header of the first data page, once the search for a dictionary has read it. */
  private @Nullable PageHeader peeked;

  Pages(ParquetFile file, ColumnDescriptor column, Values values) {
    this.values = values;
    this.repetitionBits = BytesUtils.getWidthFromMaxInt(column.getMaxRepetitionLevel());
    this.definitionBits = BytesUtils.getWidthFromMaxInt(column.getMaxDefinitionLevel());
    this.fullDefinition = column.getMaxDefinitionLevel();
    this.input = new ChunkInput(file.bytes());
    this.decompressor = new Decompressor(file.codecs());
  }

  /** Starts on a chunk, and reads its dictionary. */
  void open(ColumnChunkMetaData chunk) throws IOException {
    input.open(chunk);
    codec = chunk.getCodec();
    entriesLeft = chunk.getValueCount();
    allPresentSoFar = true;
    PageHeader first = Util.readPageHeader(input);
    if (first.getType() == PageType.DICTIONARY_PAGE) {
      peeked = null;
      load(first);
      decompressor.expand(codec, page, first.getUncompressed_page_size());
      values.readDictionary(page, first.getDictionary_page_header().getNum_values());
    } else {
      peeked = first;
      values.readDictionary(page, 0);
    }
  }

  /** Goes on at the data page that starts at this place in the file. */
  void jumpTo(long position) {
    peeked = null;
    input.seek(position);
  }

  /** Moves to the next data page, and returns how many entries it has: 0 after the last. */
  int next() throws IOException {
    int entries = 0;
    while (entries == 0 && entriesLeft > 0 && (peeked != null || input.hasMore())) {
      PageHeader header = peeked == null ? Util.readPageHeader(input) : peeked;
      peeked = null;
      load(header);
      entries =
          switch (header.getType()) {
            case DATA_PAGE -> openV1(header);
            case DATA_PAGE_V2 -> openV2(header);
            case INDEX_PAGE -> 0;
            case DICTIONARY_PAGE -> throw new ParquetDecodingException("a dictionary comes late");
          };
    }
    if (entries < 0 || entries > entriesLeft) {
      throw new ParquetDecodingException(
          "expected at most %d values in a page, found %d".formatted(entriesLeft, entries));
    }
    entriesLeft -= entries;
    return entries;
  }

  private void load(PageHeader header) throws IOException {
    page.reset(input.take(header.getCompressed_page_size()), header.getCompressed_page_size());
  }

  private int openV1(PageHeader header) throws IOException {
    DataPageHeader data = header.getData_page_header();
    int size = header.getUncompressed_page_size();
    long valueBytes = values.verbatimBytes(data.getNum_values(), data.getEncoding());
    boolean mostlyValues = valueBytes > size / 2 && valueBytes <= size;
    if (allPresentSoFar && mostlyValues && Decompressor.isCompressed(codec, page)) {
      openV1InBatch(data, size, valueBytes);
    } else {
      decompressor.expand(codec, page, size);
      openV1Levels(data);
      values.open(page, data.getEncoding());
    }
    return data.getNum_values();
  }

  /**
   * Decompresses a page so that, if each entry has a value, the values fall into their slots. The
   * levels before them fall on slots that are filled, which are saved meanwhile.
   */
  private void openV1InBatch(DataPageHeader data, int size, long valueBytes) throws IOException {
    long levelBytes = size - valueBytes;
    long start = values.nextSlot(levelBytes, valueBytes) - levelBytes;
    Platform.copyMemory(null, start, null, covered.reserve(levelBytes), levelBytes);
    decompressor.expandTo(start, codec, page, size);
    openV1Levels(data);
    allPresentSoFar =
        page.remaining() == valueBytes
            && definitions.repeats() >= data.getNum_values()
            && definitions.value() == fullDefinition;
    decompressor.adopt(page, start, allPresentSoFar ? levelBytes : size);
    Platform.copyMemory(null, covered.address(), null, start, levelBytes);
    openV1Levels(data);
    if (allPresentSoFar) {
      values.openInPlace(start + levelBytes, valueBytes);
    } else {
      values.open(page, data.getEncoding());
    }
  }

  private void openV1Levels(DataPageHeader data) {
    openV1Levels(repetitions, repetitionBits, data.getRepetition_level_encoding());
    openV1Levels(definitions, definitionBits, data.getDefinition_level_encoding());
  }

  private void openV1Levels(Runs levels, int bits, Encoding encoding) {
    if (bits > 0 && encoding != Encoding.RLE) {
      throw new ParquetDecodingException("expected levels in RLE, found " + encoding);
    }
    levels.reset(page, bits == 0 ? 0 : page.takeInt(), bits);
  }

  /** The levels of such a page are never compressed. */
  private int openV2(PageHeader header) throws IOException {
    DataPageHeaderV2 data = header.getData_page_header_v2();
    int repetitionBytes = data.getRepetition_levels_byte_length();
    int definitionBytes = data.getDefinition_levels_byte_length();
    repetitions.reset(page, repetitionBytes, repetitionBits);
    definitions.reset(page, definitionBytes, definitionBits);
    if (data.isIs_compressed()) {
      int size = header.getUncompressed_page_size() - repetitionBytes - definitionBytes;
      decompressor.expand(codec, page, size);
    }
    values.open(page, data.getEncoding());
    return data.getNum_values();
  }

  @Override
  public void close() {
    Cleanup.closeAll(input, decompressor, covered);
  }
}
