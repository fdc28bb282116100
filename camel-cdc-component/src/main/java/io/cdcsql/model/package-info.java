/** The values that every other package speaks in: positions, names, rows and errors. */
@NullMarked
package io.cdcsql.model;

import org.jspecify.annotations.NullMarked;
