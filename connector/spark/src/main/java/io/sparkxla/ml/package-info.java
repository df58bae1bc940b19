/**
 * A model as a stage of a Spark ML pipeline.
 *
 * <p>This package is API.
 */
package io.sparkxla.ml;
