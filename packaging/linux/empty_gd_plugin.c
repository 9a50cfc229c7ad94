/* A stub for Graphviz's GD plugin, with no formats.
 *
 * pygraphviz links to that plugin, which on Linux links through libgd and libtiff to JBIG-KIT, which is
 * under the GPL. The Cairo plugin renders all images.
 */

struct api {
    int api_type;
    void *types;
};

static struct api end_of_list = {0, 0};

struct {
    const char *name;
    struct api *apis;
} gvplugin_gd_LTX_library = {"gd", &end_of_list};
