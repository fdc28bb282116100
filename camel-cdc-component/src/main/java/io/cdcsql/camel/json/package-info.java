/** Changes as JSON, for a broker between the source and the sink. */
@NullMarked
package io.cdcsql.camel.json;

import org.jspecify.annotations.NullMarked;
