/** Works out by brute force where pods may go and whether a gang fits, without any code of the scheduler. */
package io.merapi.simulation.placement;
