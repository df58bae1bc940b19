/**
 * GPU discovery, and pinned memory that is validated before use.
 *
 * <p>Internal: its types are public only for the project's other packages, and change without
 * notice.
 */
package io.sparkxla.runtime.cuda;
