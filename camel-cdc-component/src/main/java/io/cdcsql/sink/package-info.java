/** Writing changes to a destination, and comparing it with the source. */
@NullMarked
package io.cdcsql.sink;

import org.jspecify.annotations.NullMarked;
