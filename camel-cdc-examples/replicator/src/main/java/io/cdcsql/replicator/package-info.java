/** The runnable jar: a replica for people who write no Java. */
@NullMarked
package io.cdcsql.replicator;

import org.jspecify.annotations.NullMarked;
