/**
 * Finds, unpacks and opens plugin libraries, in a cache folder that is private to the user.
 *
 * <p>{@link PluginException} is API. The rest is internal, and changes without notice.
 */
package io.sparkxla.runtime.plugin;
