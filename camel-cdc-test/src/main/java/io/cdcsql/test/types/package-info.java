/** SQL Server's data types: their Java values, order and conversions. */
@NullMarked
package io.cdcsql.test.types;

import org.jspecify.annotations.NullMarked;
