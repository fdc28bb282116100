/** A SQL Server CDC simulator that the real JDBC driver connects to, and its JUnit 5 extension. */
@NullMarked
package io.cdcsql.test;

import org.jspecify.annotations.NullMarked;
