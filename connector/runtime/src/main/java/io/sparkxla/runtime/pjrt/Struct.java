package io.sparkxla.runtime.pjrt;

import java.util.List;

/**
 * The structs of {@code pjrt_c_api.h} that we use, with the slots of the functions that take them.
 *
 * <p>Fields are listed in order, as far as we use them. They follow {@code struct_size} and {@code
 * extension_start}, and padding gives each eight bytes. {@code StructTest} checks this against the
 * plugin's own header.
 */
enum Struct {
  ERROR_DESTROY("Error_Destroy", 0, "error"),
  ERROR_MESSAGE("Error_Message", 1, "error message message_size"),
  ERROR_CODE("Error_GetCode", 2, "error code"),
  PLUGIN_INITIALIZE("Plugin_Initialize", 3, ""),
  PLUGIN_ATTRIBUTES("Plugin_Attributes", 4, "attributes num_attributes"),
  EVENT_DESTROY("Event_Destroy", 5, "event"),
  EVENT_IS_READY("Event_IsReady", 6, "event is_ready"),
  EVENT_AWAIT("Event_Await", 8, "event"),
  CLIENT_CREATE(
      "Client_Create",
      10,
      "create_options num_options kv_get_callback kv_get_user_arg kv_put_callback kv_put_user_arg client"),
  CLIENT_DESTROY("Client_Destroy", 11, "client"),
  PLATFORM_NAME("Client_PlatformName", 12, "client platform_name platform_name_size"),
  DEVICES("Client_AddressableDevices", 16, "client addressable_devices num_addressable_devices"),
  COMPILE("Client_Compile", 20, "client program compile_options compile_options_size executable"),
  BUFFER_FROM_HOST(
      "Client_BufferFromHostBuffer",
      22,
      "client data type dims num_dims byte_strides num_byte_strides host_buffer_semantics device memory device_layout done_with_host_buffer buffer"),
  DEVICE_KIND("DeviceDescription_Kind", 26, "device_description device_kind device_kind_size"),
  DEVICE_DESCRIPTION("Device_GetDescription", 29, "device device_description"),
  DEVICE_HARDWARE_ID("Device_LocalHardwareId", 31, "device local_hardware_id"),
  DEVICE_DEFAULT_MEMORY("Device_DefaultMemory", 33, "device memory"),
  DEVICE_MEMORY_STATS(
      "Device_MemoryStats",
      34,
      "device bytes_in_use peak_bytes_in_use peak_bytes_in_use_is_set num_allocs num_allocs_is_set largest_alloc_size largest_alloc_size_is_set bytes_limit bytes_limit_is_set"),
  EXECUTABLE_DESTROY("Executable_Destroy", 40, "executable"),
  OPTIMIZED_PROGRAM("Executable_OptimizedProgram", 48, "executable program"),
  SERIALIZE(
      "Executable_Serialize",
      49,
      "executable serialized_bytes serialized_bytes_size serialized_executable serialized_executable_deleter"),
  LOADED_DESTROY("LoadedExecutable_Destroy", 50, "executable"),
  GET_EXECUTABLE("LoadedExecutable_GetExecutable", 51, "loaded_executable executable"),
  EXECUTE(
      "LoadedExecutable_Execute",
      55,
      "executable options argument_lists num_devices num_args output_lists device_complete_events execute_device"),
  DESERIALIZE(
      "Executable_DeserializeAndLoad",
      56,
      "client serialized_executable serialized_executable_size loaded_executable"),
  BUFFER_DESTROY("Buffer_Destroy", 58, "buffer"),
  COPY_TO_DEVICE("Buffer_CopyToDevice", 69, "buffer dst_device dst_buffer"),
  COPY_TO_HOST("Buffer_ToHostBuffer", 70, "src host_layout dst dst_size event"),
  READY_EVENT("Buffer_ReadyEvent", 72, "buffer event"),
  ADD_EXTERNAL_REFERENCE("Buffer_IncreaseExternalReferenceCount", 74, "buffer"),
  BUFFER_ADDRESS("Buffer_OpaqueDeviceMemoryDataPointer", 76, "buffer device_memory_ptr"),
  CREATE_VIEW(
      "Client_CreateViewOfDeviceBuffer",
      93,
      "client device_buffer_ptr dims num_dims element_type layout device on_delete_callback on_delete_callback_arg stream buffer memory"),
  COMPILED_MEMORY_STATS(
      "Executable_GetCompiledMemoryStats",
      96,
      "executable generated_code_size_in_bytes argument_size_in_bytes output_size_in_bytes alias_size_in_bytes temp_size_in_bytes"),
  PROGRAM("Program", Struct.NO_SLOT, "code code_size format format_size"),
  NAMED_VALUE("NamedValue", Struct.NO_SLOT, "name name_size type int64_value value_size"),
  EXECUTE_OPTIONS(
      "ExecuteOptions",
      Struct.NO_SLOT,
      "send_callbacks recv_callbacks num_send_ops num_recv_ops launch_id non_donatable_input_indices num_non_donatable_input_indices");

  static final int NO_SLOT = -1;
  static final int FIRST_FIELD = 16;

  private final String cName;
  private final int slot;

  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable
  private final List<String> fields;

  Struct(String name, int slot, String fields) {
    this.cName = "PJRT_" + name;
    this.slot = slot;
    this.fields = fields.isEmpty() ? List.of() : List.of(fields.split(" ", -1));
  }

  /** The function's name, or the struct's where no function takes it. */
  String cName() {
    return cName;
  }

  int slot() {
    return slot;
  }

  List<String> fields() {
    return fields;
  }

  int offset(String field) {
    int index = fields.indexOf(field);
    if (index < 0) {
      throw new IllegalArgumentException(cName + " has no field " + field);
    }
    return FIRST_FIELD + Long.BYTES * index;
  }

  /** The end of the last listed field. */
  int bytes() {
    return FIRST_FIELD + Long.BYTES * fields.size();
  }
}
