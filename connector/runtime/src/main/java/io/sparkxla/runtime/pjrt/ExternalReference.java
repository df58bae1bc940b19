package io.sparkxla.runtime.pjrt;

/**
 * The address of one PJRT buffer, which a plugin may move unless the buffer has an external
 * reference. Destroying the buffer drops that reference.
 */
final class ExternalReference {
  private long address;

  /** Plugins do not lock their count, so all owners of a buffer share one of these. */
  synchronized long address(Api api, long buffer) {
    if (address == 0) {
      api.run(Struct.ADD_EXTERNAL_REFERENCE, buffer);
      address = api.get(Struct.BUFFER_ADDRESS, buffer);
    }
    return address;
  }
}
