/** What the planners share: facts about watched objects, and the memory of writes under way. */
@NullMarked
package io.merapi.controller.core;

import org.jspecify.annotations.NullMarked;
