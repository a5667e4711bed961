// Demangling, and comparing the spellings of interfaces.
#include "expect.h"

#include "toolchain/names.h"

UNIT_TEST(demangling_drops_what_users_did_not_write) {
    ASSERT_GIVES(gp_demangle("_ZN7physics4stepEPfi$gp0123456789ab"), "physics::step(float*, int)");
    ASSERT_GIVES(gp_demangle("_ZN12_GLOBAL__N_14gainE"), "gain");
    ASSERT_GIVES(gp_demangle("_ZN21gpuplug_w0123456789ab4gainE"), "gain");
    ASSERT_GIVES(gp_demangle("__nv_static_4__abc_gain"), "gain");
    ASSERT_GIVES(gp_demangle("__nv_static_99_x"), "__nv_static_99_x");
    ASSERT_GIVES(gp_demangle("f"), "f"); // which is also how float is mangled
    ASSERT_GIVES(gp_demangle("_Zbroken"), "_Zbroken");
}

UNIT_TEST(only_a_versioned_namespace_is_the_toolkits) {
    assert_true(gp_is_library_name("cuda::std::ranges::__4::__cpo::swap"));
    assert_true(gp_is_library_name("cuda::__4::discard_memory(void volatile*)::_LINE_SIZE"));
    assert_true(gp_is_library_name("thrust::THRUST_300001_SM_900_NS::seq"));
    assert_true(gp_is_library_name("cub::CUB_300001_SM_900::detail::max_smem_per_block"));
    assert_false(gp_is_library_name("cuda::calls"));
    assert_false(gp_is_library_name("cuda::std::calls"));
    assert_false(gp_is_library_name("thrust::device_count"));
    assert_false(gp_is_library_name("cuda::count<cuda::std::__4::byte>"));
    assert_false(gp_is_library_name("mine::cuda::__4::calls"));
}

UNIT_TEST(names_are_cut_at_matching_brackets) {
    const char *full = "void physics::step<box<int>>(void (*)(int))";
    ASSERT_GIVES(gp_without_signature(full), "physics::step<box<int>>");
    ASSERT_GIVES(gp_last_identifier(full), "step");
    ASSERT_GIVES(gp_without_signature("odd)"), "odd)");
    assert_true(gp_equal_but_for_spaces("f<int, 2> ", "f< int,2>"));
    assert_false(gp_equal_but_for_spaces("f<int>", "f<int>x"));
}

UNIT_TEST(layouts_are_no_part_of_a_type) {
    ASSERT_GIVES(gp_interface_type("void(Neuron{16,4}&, float)"), "void(Neuron&, float)");
    assert_int_equal(gp_interface_hash("void(A{16,4}&)"), gp_interface_hash("void(A&)"));
    assert_int_not_equal(gp_interface_hash("void(A&)"), gp_interface_hash("void(B&)"));
}

UNIT_TEST(a_host_compiler_writes_a_templates_integers_otherwise) {
    assert_true(gp_is_same_type("void(A<float, 3>)", "void(A<float, 3UL>)"));
    assert_true(gp_is_same_type("B<long int, short unsigned int>", "B<long, unsigned short>"));
    assert_true(gp_is_same_type("B<long long unsigned int>", "B<unsigned long>"));
    assert_true(gp_is_same_type("B<B<unsigned int> >", "B<B<unsigned>>"));
    assert_false(gp_is_same_type("B<Vec3u>", "B<Vec3>"));
    assert_false(gp_is_same_type("B<signed char>", "B<char>"));
    assert_false(gp_is_same_type("B<unsigned int>", "B<int>"));
    assert_false(gp_is_same_type("B<long int>", "B<int>"));
}

UNIT_TEST(the_first_differing_layout_is_named) {
    g_autofree char *difference = NULL;
    assert_false(gp_spelt_sizes_agree("void(A{4,4}, B{8,4}&)", "old", "void(A{4,4}, B{8,8}&)",
                                      "new", &difference));
    assert_string_equal(difference,
                        "B has size 8 and alignment 4 in old, but size 8 and alignment 8 in new");
}

UNIT_TEST(an_incomplete_type_agrees_with_any_layout) {
    assert_true(gp_spelt_sizes_agree("void(A*, B{8,4})", "a", "void(A{4,4}*, B{8,4})", "b", NULL));
    assert_false(gp_spelt_sizes_agree("void(A*, B{8,4})", "a", "void(A{4,4}*, B{4,4})", "b", NULL));
}

UNIT_TEST(a_layout_that_is_cut_short_ends_with_its_text) {
    g_autofree char *difference = NULL;
    assert_false(gp_spelt_sizes_agree("A{4,4}", "a",
                                      "A{8\0"
                                      "16",
                                      "b", &difference));
    ASSERT_CONTAINS(difference, "size 8 and alignment 0 in b");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(demangling_drops_what_users_did_not_write),
        cmocka_unit_test(only_a_versioned_namespace_is_the_toolkits),
        cmocka_unit_test(names_are_cut_at_matching_brackets),
        cmocka_unit_test(layouts_are_no_part_of_a_type),
        cmocka_unit_test(a_host_compiler_writes_a_templates_integers_otherwise),
        cmocka_unit_test(the_first_differing_layout_is_named),
        cmocka_unit_test(an_incomplete_type_agrees_with_any_layout),
        cmocka_unit_test(a_layout_that_is_cut_short_ends_with_its_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
