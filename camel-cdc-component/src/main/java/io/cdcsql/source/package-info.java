/** Every statement that is sent to the source database, and the reading of what it returns. */
@NullMarked
package io.cdcsql.source;

import org.jspecify.annotations.NullMarked;
