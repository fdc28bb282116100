package io.cdcsql.camel;

import io.cdcsql.flow.Replaced;

/** Hears of a replaced table before the state says that its load is done. If it fails, it is told again on the retry. */
interface ReloadListener {
    /** The route is the one in which the load's rows began. Under {@code transacted=true} this runs in the transaction. */
    void tableReplaced(String routeId, Replaced replaced);
}
